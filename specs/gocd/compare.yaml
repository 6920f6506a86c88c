paths:
  /go/api/pipelines/{pipeline_name}/compare/{from_counter}/{to_counter}:
    get:
      operationId: compare_pipeline_instances
      tags: [pipelines]
      summary: List the changes between two runs
      description: >-
        Includes the commits of upstream pipelines. Runs with the same revisions list those revisions, not nothing.
        Before 26.1.0, material URLs show their credentials.
      x-effect: read
      x-least-role: pipeline-view
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: from_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: to_counter, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The changes, by material.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Comparison'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/compare/{pipeline_name}/list:
    get:
      operationId: search_pipeline_instances
      tags: [pipelines]
      summary: Search a pipeline's runs
      description: There is no second page.
      x-effect: read
      x-least-role: pipeline-view
      x-undocumented: true
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pattern
          in: query
          description: Text to look for in labels, revisions, commit messages and user names.
          schema: {type: string}
        - name: page_size
          in: query
          description: From 10 to 100, and 10 if unset. Any other value gives 400.
          schema: {type: integer, format: int64}
      responses:
        '200':
          description: The matching runs.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/PipelineInstanceMatches'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    Comparison:
      type: object
      required: [pipeline_name, from_counter, to_counter, changes]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        pipeline_name: {type: string}
        from_counter: {type: integer, format: int64}
        to_counter: {type: integer, format: int64}
        is_bisect: {type: boolean}
        changes: {type: array, items: {$ref: '#/components/schemas/MaterialChanges'}}
    MaterialChanges:
      type: object
      required: [material, revision]
      properties:
        material: {$ref: '#/components/schemas/ComparedMaterial'}
        revision: {type: array, items: {$ref: '#/components/schemas/ComparedRevision'}}
    ComparedMaterial:
      type: object
      description: Its `name` is always null and its `auto_update` always true, whatever the config says.
      required: [type, attributes]
      properties:
        type: {$ref: '#/components/schemas/MaterialType'}
        attributes: {$ref: '#/components/schemas/MaterialDetails'}
    ComparedRevision:
      type: object
      description: A commit has the first four fields; an upstream run has the last three.
      properties:
        revision_sha: {type: string}
        modified_by: {type: string, nullable: true}
        modified_at: {type: string, format: date-time, nullable: true}
        commit_message: {type: string, nullable: true}
        revision:
          type: string
          description: In the form `pipeline/counter/stage/counter`.
        pipeline_counter:
          type: string
          nullable: true
          description: The upstream run's label, despite the name.
        completed_at: {type: string, format: date-time, nullable: true}
    PipelineInstanceMatches:
      type: object
      required: [pipelines]
      properties:
        pipelines: {type: array, items: {$ref: '#/components/schemas/PipelineInstanceMatch'}}
    PipelineInstanceMatch:
      type: object
      description: A run whose stages list no jobs.
      required: [name, counter, stages]
      properties:
        name: {type: string}
        counter: {type: integer, format: int64}
        label: {type: string, nullable: true}
        natural_order: {type: number, format: double}
        comment: {type: string, nullable: true}
        scheduled_date:
          type: integer
          format: int64
          description: Epoch milliseconds.
        build_cause: {$ref: '#/components/schemas/MatchedBuildCause'}
        stages: {type: array, items: {$ref: '#/components/schemas/PipelineInstanceStage'}}
    MatchedBuildCause:
      type: object
      required: [material_revisions]
      properties:
        trigger_message: {type: string, nullable: true}
        trigger_forced: {type: boolean}
        approver:
          type: string
          nullable: true
          description: Can be `anonymous` for a run that a user triggered.
        material_revisions: {type: array, items: {$ref: '#/components/schemas/MatchedMaterialRevision'}}
    MatchedMaterialRevision:
      type: object
      required: [material, modifications]
      properties:
        changed: {type: boolean}
        material: {$ref: '#/components/schemas/RunMaterial'}
        modifications: {type: array, items: {$ref: '#/components/schemas/DatedModification'}}
