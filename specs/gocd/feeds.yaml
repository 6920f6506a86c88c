paths:
  /go/api/feed/pipelines.xml:
    get:
      operationId: get_pipelines_feed
      tags: [feeds]
      summary: List the visible pipelines as XML
      deprecated: true
      x-effect: read
      x-least-role: user
      x-accept: '*/*'
      responses:
        '200':
          description: The XML document.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/feed/pipelines/{pipeline_name}/stages.xml:
    get:
      operationId: get_stages_feed
      tags: [feeds]
      summary: Get a pipeline's finished stages as an Atom feed
      description: A caller who may not view the pipeline gets 401.
      deprecated: true
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: before
          in: query
          description: Lists only runs before this pipeline counter.
          schema: {type: integer, format: int64}
      responses:
        '200':
          description: The XML document.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/feed/pipelines/{pipeline_name}/{pipeline_counter}.xml:
    get:
      operationId: get_pipeline_feed
      tags: [feeds]
      summary: Get a run as XML
      deprecated: true
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The XML document.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/feed/pipelines/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}.xml:
    get:
      operationId: get_stage_feed
      tags: [feeds]
      summary: Get an attempt of a stage as XML
      description: An unknown attempt gives 422.
      deprecated: true
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: stage_counter, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The XML document.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/feed/pipelines/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/{job_name}.xml:
    get:
      operationId: get_job_feed
      tags: [feeds]
      summary: Get a run of a job as XML
      description: An unknown job gives 422.
      deprecated: true
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: stage_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: job_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The XML document.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/feed/materials/{pipeline_name}/{pipeline_counter}/{fingerprint}.xml:
    get:
      operationId: get_material_feed
      tags: [feeds]
      summary: Get one material's revisions in a run as XML
      description: >-
        Takes the fingerprint that the run's own feed gives, which can differ from the one in the JSON operations.
      deprecated: true
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: fingerprint, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The XML document.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/feed/jobs/scheduled.xml:
    get:
      operationId: get_scheduled_jobs_feed
      tags: [feeds]
      summary: List the jobs that wait for an agent as XML
      description: Shows their resources, environment and non-secure variables.
      deprecated: true
      x-effect: read
      x-least-role: user
      x-accept: '*/*'
      responses:
        '200':
          description: The XML document.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/cctray.xml:
    get:
      operationId: get_cctray
      tags: [cctray]
      summary: Get the state of every visible stage and job in CCTray format
      description: Dashboard views do not filter it.
      x-effect: read
      x-least-role: user
      x-accept: '*/*'
      responses:
        '200':
          description: The XML document.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
