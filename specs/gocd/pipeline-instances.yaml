paths:
  /go/api/pipelines/{pipeline_name}/history:
    get:
      operationId: get_pipeline_history
      tags: [pipeline-instances]
      summary: List a pipeline's runs, newest first
      description: Each run shows only the latest attempt of each stage; stage history has the earlier ones.
      x-effect: read
      x-least-role: pipeline-view
      x-paging: {style: cursor, items: pipelines}
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: page_size
          in: query
          description: From 10 to 100, and 10 if unset. Any other value gives 400.
          schema: {type: integer, format: int64}
        - name: after
          in: query
          description: Gives older entries. Take it from the `next` link; it is a database id, not a counter.
          schema: {type: integer, format: int64}
        - name: before
          in: query
          description: Gives newer entries. Take it from the `previous` link.
          schema: {type: integer, format: int64}
      responses:
        '200':
          description: One page of runs.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineHistory'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/pipelines/{pipeline_name}/{pipeline_counter}:
    get:
      operationId: get_pipeline_instance
      tags: [pipeline-instances]
      summary: Get one run of a pipeline
      description: A counter below 1 gives 422.
      x-effect: read
      x-least-role: pipeline-view
      x-listed-as: /go/api/pipelines/{pipeline_name}/{pipeline_counter}/instance
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The run.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineInstance'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/pipelines/{pipeline_name}/{pipeline_counter}/comment:
    post:
      operationId: comment_on_pipeline
      tags: [pipeline-instances]
      summary: Set a run's comment
      description: A run has one comment, which this replaces.
      x-effect: act
      x-least-role: group-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CommentRequest'}
      responses:
        '200':
          description: Saved.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/build_cause/{pipeline_name}/{pipeline_counter}:
    get:
      operationId: get_build_cause
      tags: [pipeline-instances]
      summary: Get what triggered a run, with the labels of its upstream runs
      x-effect: read
      x-least-role: pipeline-view
      x-undocumented: true
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The cause.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/BuildCauseDetails'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PipelineHistory:
      type: object
      description: A page of runs. `_links` is absent when there is no other page.
      required: [pipelines]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        pipelines: {type: array, items: {$ref: '#/components/schemas/PipelineInstance'}}
    PipelineInstance:
      type: object
      description: One run. It has no status of its own; its stages do.
      required: [name, counter, stages]
      properties:
        name: {type: string}
        counter: {type: integer, format: int64}
        label:
          type: string
          nullable: true
          description: Free text that cannot stand in for the counter.
        natural_order:
          type: number
          format: double
          description: The run's place when ordered by its revisions.
        can_run: {type: boolean}
        preparing_to_schedule: {type: boolean}
        comment: {type: string, nullable: true}
        scheduled_date:
          type: integer
          format: int64
          description: Epoch milliseconds. Rerunning the first stage changes it.
        build_cause: {$ref: '#/components/schemas/BuildCause'}
        stages: {type: array, items: {$ref: '#/components/schemas/PipelineInstanceStage'}}
    PipelineInstanceStage:
      type: object
      description: >-
        The latest attempt of a stage. One that has not run is listed too, with counter 1 and `scheduled` false.
      required: [name, counter, scheduled]
      properties:
        name: {type: string}
        counter:
          type: string
          description: A number, as text.
        scheduled: {type: boolean}
        status: {$ref: '#/components/schemas/StageStatus'}
        result: {$ref: '#/components/schemas/RunResult'}
        rerun_of_counter: {type: integer, format: int64, nullable: true}
        approval_type: {nullable: true, allOf: [{$ref: '#/components/schemas/ApprovalType'}]}
        approved_by: {type: string, nullable: true}
        operate_permission: {type: boolean}
        can_run: {type: boolean}
        jobs: {type: array, items: {$ref: '#/components/schemas/JobSummary'}}
    BuildCause:
      type: object
      required: [material_revisions]
      properties:
        trigger_message: {type: string, nullable: true}
        trigger_forced:
          type: boolean
          description: True for timer runs too.
        approver:
          type: string
          nullable: true
          description: A login, `timer` or `changes`. Rerunning the first stage changes it.
        material_revisions: {type: array, items: {$ref: '#/components/schemas/MaterialRevision'}}
    MaterialRevision:
      type: object
      required: [material, modifications]
      properties:
        changed: {type: boolean}
        material: {$ref: '#/components/schemas/RunMaterial'}
        modifications: {type: array, items: {$ref: '#/components/schemas/Modification'}}
    RunMaterial:
      type: object
      required: [fingerprint, type]
      properties:
        name:
          type: string
          nullable: true
          description: The material's name, or else its URL or upstream pipeline.
        fingerprint: {type: string}
        type:
          type: string
          description: A display name, such as `Git`, `Mercurial` or `Pipeline`.
        description:
          type: string
          nullable: true
          description: Holds the URL and branch. A password is masked only if the URL parses.
    Modification:
      type: object
      description: A commit, or an upstream run.
      required: [revision]
      properties:
        revision:
          type: string
          description: A commit id, or `pipeline/counter/stage/counter` for an upstream run.
        modified_time:
          type: integer
          format: int64
          description: Epoch milliseconds.
        user_name: {type: string, nullable: true}
        comment: {type: string, nullable: true}
        email_address: {type: string, nullable: true}
    CommentRequest:
      type: object
      required: [comment]
      properties:
        comment: {type: string}
    BuildCauseDetails:
      type: object
      required: [is_forced, material_revisions]
      properties:
        approver: {type: string, nullable: true}
        is_forced: {type: boolean}
        trigger_message: {type: string, nullable: true}
        material_revisions: {type: array, items: {$ref: '#/components/schemas/BuildCauseRevision'}}
    BuildCauseRevision:
      type: object
      required: [material_type, modifications]
      properties:
        material_type:
          type: string
          description: A display name, such as `Git` or `Pipeline`.
        material_name: {type: string, nullable: true}
        changed: {type: boolean}
        modifications: {type: array, items: {$ref: '#/components/schemas/DatedModification'}}
    DatedModification:
      type: object
      description: A commit or an upstream run, with its time as text.
      required: [revision]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        revision:
          type: string
          description: A commit id, or `pipeline/counter/stage/counter` for an upstream run.
        modified_time: {type: string, format: date-time}
        user_name: {type: string, nullable: true}
        comment: {type: string, nullable: true}
        email_address: {type: string, nullable: true}
        pipeline_label:
          type: string
          nullable: true
          description: Only for an upstream run.
