paths:
  /go/api/admin/maintenance_mode/enable:
    post:
      operationId: enable_maintenance_mode
      tags: [maintenance-mode]
      summary: Put the server in maintenance mode
      description: >-
        The server then schedules nothing and answers 503 to nearly every write. Gives 409 if the mode is already on.
      x-effect: configure
      x-least-role: admin
      x-accept: application/vnd.go.cd.v1+json
      parameters:
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '204':
          description: The mode is on.
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/maintenance_mode/disable:
    post:
      operationId: disable_maintenance_mode
      tags: [maintenance-mode]
      summary: Take the server out of maintenance mode
      description: Gives 409 if the mode is already off.
      x-effect: configure
      x-least-role: admin
      x-accept: application/vnd.go.cd.v1+json
      parameters:
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '204':
          description: The mode is off.
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/maintenance_mode/info:
    get:
      operationId: get_maintenance_mode
      tags: [maintenance-mode]
      summary: Get whether maintenance mode is on, and what still runs
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: The state.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MaintenanceMode'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    MaintenanceMode:
      type: object
      description: Has `attributes` only while the mode is on.
      required: [is_maintenance_mode]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        is_maintenance_mode: {type: boolean}
        metadata: {$ref: '#/components/schemas/MaintenanceChange'}
        attributes: {$ref: '#/components/schemas/MaintenanceActivity'}
    MaintenanceChange:
      type: object
      properties:
        updated_by: {type: string, nullable: true}
        updated_on: {type: string, format: date-time, nullable: true}
    MaintenanceActivity:
      type: object
      required: [has_running_systems]
      properties:
        has_running_systems: {type: boolean}
        running_systems: {$ref: '#/components/schemas/RunningSystems'}
    RunningSystems:
      type: object
      properties:
        material_update_in_progress: {type: array, items: {$ref: '#/components/schemas/RunningMaterialUpdate'}}
        building_jobs:
          type: array
          items: {$ref: '#/components/schemas/RunningJob'}
          description: Their `state` can still say `Scheduled`.
        scheduled_jobs: {type: array, items: {$ref: '#/components/schemas/RunningJob'}}
    RunningMaterialUpdate:
      type: object
      required: [type, attributes]
      properties:
        type: {$ref: '#/components/schemas/MaterialType'}
        attributes: {$ref: '#/components/schemas/MaterialDetails'}
        mdu_start_time: {type: string, format: date-time}
    RunningJob:
      type: object
      required: [pipeline_name, pipeline_counter, stage_name, stage_counter, name]
      properties:
        pipeline_name: {type: string}
        pipeline_counter: {type: integer, format: int64}
        stage_name: {type: string}
        stage_counter:
          type: string
          description: A number, as text.
        name: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        scheduled_date: {type: string, format: date-time}
        agent_uuid: {type: string, nullable: true}
