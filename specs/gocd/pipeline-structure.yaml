paths:
  /go/api/internal/pipeline_structure:
    get:
      operationId: get_pipeline_structure
      tags: [pipeline-structure]
      summary: List every visible pipeline and template with its stages and jobs
      description: Dashboard views do not filter it.
      x-effect: read
      x-least-role: user
      x-undocumented: true
      parameters:
        - name: pipeline_group_authorization
          in: query
          description: Lists only the groups where the caller has this right; `view` if unset.
          schema: {type: string, enum: [view, operate, administer]}
        - name: template_authorization
          in: query
          description: The same for templates.
          schema: {type: string, enum: [view, administer]}
        - name: with_additional_info
          in: query
          description: Whether to add user and role names.
          schema: {type: boolean}
      responses:
        '200':
          description: The groups and templates.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineStructure'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/pipeline_groups:
    get:
      operationId: list_pipelines_by_group
      tags: [pipeline-structure]
      summary: List every visible pipeline by group
      description: Dashboard views do not filter it.
      x-effect: read
      x-least-role: user
      x-undocumented: true
      parameters:
        - name: pipeline_group_authorization
          in: query
          description: Lists only the groups where the caller has this right; `view` if unset.
          schema: {type: string, enum: [view, operate, administer]}
      responses:
        '200':
          description: The groups.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineIndex'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PipelineStructure:
      type: object
      required: [groups, templates]
      properties:
        groups: {type: array, items: {$ref: '#/components/schemas/GroupOutline'}}
        templates: {type: array, items: {$ref: '#/components/schemas/TemplateOutline'}}
        additional_info: {$ref: '#/components/schemas/UserAndRoleNames'}
    GroupOutline:
      type: object
      required: [name, pipelines]
      properties:
        name: {type: string}
        pipelines: {type: array, items: {$ref: '#/components/schemas/PipelineOutline'}}
    PipelineOutline:
      type: object
      required: [name, dependant_pipelines, stages]
      properties:
        name: {type: string}
        origin: {$ref: '#/components/schemas/Origin'}
        environment: {type: string, nullable: true}
        template_name: {type: string}
        dependant_pipelines: {type: array, items: {$ref: '#/components/schemas/DownstreamPipeline'}}
        stages: {type: array, items: {$ref: '#/components/schemas/StageOutline'}}
    DownstreamPipeline:
      type: object
      required: [dependent_pipeline_name, depends_on_stage]
      properties:
        dependent_pipeline_name: {type: string}
        depends_on_stage: {type: string}
    StageOutline:
      type: object
      required: [name, jobs]
      properties:
        name: {type: string}
        jobs: {type: array, items: {$ref: '#/components/schemas/JobOutline'}}
    JobOutline:
      type: object
      required: [name]
      properties:
        name: {type: string}
        is_elastic: {type: boolean}
    TemplateOutline:
      type: object
      required: [name, stages]
      properties:
        name: {type: string}
        parameters: {type: array, items: {type: string}}
        stages: {type: array, items: {$ref: '#/components/schemas/StageOutline'}}
    UserAndRoleNames:
      type: object
      description: From 26.1.0, only a group or template admin sees names other than their own.
      properties:
        users: {type: array, items: {type: string}}
        roles: {type: array, items: {type: string}}
    PipelineIndex:
      type: object
      required: [groups]
      properties:
        groups: {type: array, items: {$ref: '#/components/schemas/PipelineIndexGroup'}}
    PipelineIndexGroup:
      type: object
      required: [name, pipelines]
      properties:
        name: {type: string}
        pipelines: {type: array, items: {$ref: '#/components/schemas/PipelineIndexEntry'}}
    PipelineIndexEntry:
      type: object
      required: [name]
      properties:
        name: {type: string}
        origin: {$ref: '#/components/schemas/Origin'}
        environment: {type: string, nullable: true}
