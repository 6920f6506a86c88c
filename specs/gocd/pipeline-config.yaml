paths:
  /go/api/admin/pipelines:
    post:
      operationId: create_pipeline_config
      tags: [pipeline-config]
      summary: Create a pipeline
      description: >-
        Only a system admin may name a new group. On 26.1.0 a pipeline that fails validation gives a 404 whose message
        holds `lookup by`, in place of a 422 with the errors.
      x-effect: configure
      x-least-role: group-admin
      parameters:
        - name: X-pause-pipeline
          in: header
          description: Whether to pause the new pipeline.
          schema: {type: boolean}
        - name: X-pause-cause
          in: header
          description: The reason for that pause.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewPipeline'}
      responses:
        '200':
          description: The pipeline as saved.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v11+json:
              schema: {$ref: '#/components/schemas/PipelineConfig'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/pipelines/{pipeline_name}:
    get:
      operationId: get_pipeline_config
      tags: [pipeline-config]
      summary: Get a pipeline's config
      description: >-
        Parameters and templates are not expanded. Credentials in a material URL are in clear up to 25.4.0, and
        `******` from 26.1.0.
      x-effect: read
      x-least-role: group-admin
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The config.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v11+json:
              schema: {$ref: '#/components/schemas/PipelineConfig'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_pipeline_config
      tags: [pipeline-config]
      summary: Replace a pipeline's config
      description: >-
        Whatever the body leaves out is reset. The body must hold `group`, and another group moves the pipeline. A
        masked URL is stored as given, which destroys its credentials. A rename, or a pipeline from a config
        repository, gives 422.
      x-effect: configure
      x-least-role: group-admin
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PipelineConfig'}
      responses:
        '200':
          description: The pipeline as saved.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v11+json:
              schema: {$ref: '#/components/schemas/PipelineConfig'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_pipeline_config
      tags: [pipeline-config]
      summary: Delete a pipeline
      description: >-
        Gives 422 if it is in an environment, is upstream of another pipeline, or comes from a config repository.
      x-effect: delete
      x-least-role: group-admin
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: Deleted.
          content:
            application/vnd.go.cd.v11+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/pipelines/{pipeline_name}/extract_to_template:
    put:
      operationId: extract_template
      tags: [pipeline-config]
      summary: Move a pipeline's stages into a new template
      description: Gives 409 if the template exists or the pipeline already uses one.
      x-effect: configure
      x-least-role: group-admin
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/TemplateExtraction'}
      responses:
        '200':
          description: The pipeline, which now uses the template.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v11+json:
              schema: {$ref: '#/components/schemas/PipelineConfig'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/export/pipelines/{pipeline_name}:
    get:
      operationId: export_pipeline_config
      tags: [pipeline-config]
      summary: Export a pipeline as a file for a config repository
      description: The file holds the config's secrets, as a read of the config does.
      x-effect: read
      x-least-role: group-admin
      x-accept: application/vnd.go.cd.v1+json
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: plugin_id
          in: query
          required: true
          description: A config repository plugin, such as `yaml.config.plugin`.
          schema: {type: string}
      responses:
        '200':
          description: The file. The plugin chooses its media type.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    NewPipeline:
      type: object
      required: [group, pipeline]
      properties:
        group: {type: string}
        pipeline: {$ref: '#/components/schemas/PipelineConfig'}
    TemplateExtraction:
      type: object
      required: [template_name]
      properties:
        template_name: {type: string}
    PipelineConfig:
      type: object
      required: [name, materials]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        group:
          type: string
          description: Required in an update.
        label_template: {type: string, nullable: true}
        lock_behavior: {$ref: '#/components/schemas/LockBehavior'}
        template: {type: string, nullable: true}
        origin: {$ref: '#/components/schemas/Origin'}
        parameters: {type: array, items: {$ref: '#/components/schemas/Parameter'}}
        environment_variables: {type: array, items: {$ref: '#/components/schemas/EnvironmentVariable'}}
        materials: {type: array, items: {$ref: '#/components/schemas/Material'}}
        stages:
          type: array
          items: {$ref: '#/components/schemas/StageConfig'}
          nullable: true
          description: Null when the pipeline uses a template.
        tracking_tool: {nullable: true, allOf: [{$ref: '#/components/schemas/TrackingTool'}]}
        timer: {nullable: true, allOf: [{$ref: '#/components/schemas/Timer'}]}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    LockBehavior:
      type: string
      enum: [none, lockOnFailure, unlockWhenFinished]
    Parameter:
      type: object
      description: A value that the config refers to as `#{name}`.
      required: [name]
      properties:
        name: {type: string}
        value: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    Timer:
      type: object
      required: [spec]
      properties:
        spec:
          type: string
          description: A Quartz cron expression, seconds first.
        only_on_changes: {type: boolean}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    TrackingTool:
      type: object
      description: Turns issue ids in commit messages into links.
      required: [type, attributes]
      properties:
        type: {type: string, enum: [generic]}
        attributes: {$ref: '#/components/schemas/TrackingToolAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    TrackingToolAttributes:
      type: object
      properties:
        url_pattern:
          type: string
          description: Holds `${ID}`.
        regex: {type: string}
