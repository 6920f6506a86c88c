paths:
  /go/api/pipelines/{pipeline_name}/status:
    get:
      operationId: get_pipeline_status
      tags: [pipelines]
      summary: Get whether a pipeline is paused, locked and schedulable
      description: A caller who may only view the pipeline gets 403, and can read the dashboard instead.
      x-effect: read
      x-least-role: group-operate and pipeline-view
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The status.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineStatus'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/pipelines/{pipeline_name}/pause:
    post:
      operationId: pause_pipeline
      tags: [pipelines]
      summary: Pause a pipeline
      description: Gives 409 if it is already paused.
      x-effect: act
      x-least-role: group-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PauseRequest'}
      responses:
        '200':
          description: Paused.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/pipelines/{pipeline_name}/unpause:
    post:
      operationId: unpause_pipeline
      tags: [pipelines]
      summary: Unpause a pipeline
      description: Gives 409 if it is not paused.
      x-effect: act
      x-least-role: group-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '200':
          description: Unpaused.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/pipelines/{pipeline_name}/unlock:
    post:
      operationId: unlock_pipeline
      tags: [pipelines]
      summary: Release a pipeline's lock
      description: Gives 409 if the pipeline cannot be locked, is not locked, or is still running.
      x-effect: act
      x-least-role: group-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '200':
          description: Unlocked.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/pipelines/{pipeline_name}/schedule:
    post:
      operationId: schedule_pipeline
      tags: [pipelines]
      summary: Ask for a new run of a pipeline
      description: >-
        A 202 names no run and does not promise one: a later failure shows only in the server health messages. A 409
        means that this request queued nothing. After a timeout, read the history before asking again.
      x-effect: act
      x-least-role: group-operate and stage-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ScheduleRequest'}
      responses:
        '202':
          description: The request passed the first checks.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/pipelines/{pipeline_name}/trigger_options:
    get:
      operationId: get_trigger_options
      tags: [pipelines]
      summary: Get the variables and materials that a new run can override
      x-effect: read
      x-least-role: group-operate
      x-undocumented: true
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The options.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/TriggerOptions'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PipelineStatus:
      type: object
      required: [paused, locked, schedulable]
      properties:
        paused: {type: boolean}
        paused_cause:
          type: string
          nullable: true
          description: Empty unless paused.
        paused_by:
          type: string
          nullable: true
          description: A display name; empty unless paused.
        locked: {type: boolean}
        schedulable:
          type: boolean
          description: Can be true even when a material is unreachable.
    PauseRequest:
      type: object
      properties:
        pause_cause:
          type: string
          description: Cut to 255 characters.
    ScheduleRequest:
      type: object
      properties:
        environment_variables:
          type: array
          items: {$ref: '#/components/schemas/EnvironmentVariable'}
          description: Each must already be declared for the pipeline.
        materials: {type: array, items: {$ref: '#/components/schemas/PinnedRevision'}}
        update_materials_before_scheduling:
          type: boolean
          description: Whether to poll the materials first; true if unset.
    PinnedRevision:
      type: object
      description: The revision of one material that a new run must use.
      required: [fingerprint, revision]
      properties:
        fingerprint: {type: string}
        revision: {type: string}
    TriggerOptions:
      type: object
      required: [variables, materials]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        variables: {type: array, items: {$ref: '#/components/schemas/TriggerVariable'}}
        materials: {type: array, items: {$ref: '#/components/schemas/TriggerMaterial'}}
    TriggerVariable:
      type: object
      required: [name]
      properties:
        name: {type: string}
        secure: {type: boolean}
        value:
          type: string
          nullable: true
          description: Absent for a secure variable.
    TriggerMaterial:
      type: object
      required: [fingerprint]
      properties:
        type:
          type: string
          description: A display name, such as `Git` or `Pipeline`.
        name: {type: string, nullable: true}
        fingerprint: {type: string}
        folder: {type: string}
        revision: {$ref: '#/components/schemas/TriggerRevision'}
    TriggerRevision:
      type: object
      description: What the latest run used. Empty if the pipeline has not run with this material.
      properties:
        date: {type: string, format: date-time}
        user: {type: string}
        comment: {type: string}
        last_run_revision: {type: string}
