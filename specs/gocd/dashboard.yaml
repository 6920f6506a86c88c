paths:
  /go/api/dashboard:
    get:
      operationId: get_dashboard
      tags: [dashboard]
      summary: Get the latest runs of the pipelines in the caller's view
      description: >-
        The caller's saved view can hide pipelines, and nothing turns it off. For every pipeline, use
        `get_pipeline_structure`.
      x-effect: read
      x-least-role: user
      parameters:
        - name: viewName
          in: query
          description: A saved view; `Default` if unset. An unknown name selects the caller's first view.
          schema: {type: string}
        - name: allowEmpty
          in: query
          description: Whether to list empty groups. Needs a feature toggle on the server.
          schema: {type: boolean}
      responses:
        '200':
          description: The dashboard.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/Dashboard'}
        '202':
          description: The server is still loading the dashboard; ask again.
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/pipeline_selection:
    get:
      operationId: get_dashboard_views
      tags: [dashboard]
      summary: Get the caller's saved dashboard views
      x-effect: read
      x-least-role: user
      x-undocumented: true
      responses:
        '200':
          description: The views.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/DashboardViews'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/pipeline_selection/pipelines_data:
    get:
      operationId: list_pipeline_names
      tags: [dashboard]
      summary: List the names of the pipelines that the caller can see, whatever their views hide
      x-effect: read
      x-least-role: user
      x-undocumented: true
      responses:
        '200':
          description: The names.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PipelineNames'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PipelineNames:
      type: object
      required: [pipelines]
      properties:
        pipelines:
          type: object
          description: By group. A group without pipelines is left out.
          additionalProperties:
            type: array
            items: {type: string}
    Dashboard:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _personalization:
          type: string
          description: A digest of the caller's saved views.
        _embedded:
          type: object
          required: [pipeline_groups, pipelines]
          properties:
            pipeline_groups: {type: array, items: {$ref: '#/components/schemas/DashboardGroup'}}
            environments: {type: array, items: {$ref: '#/components/schemas/DashboardGroup'}}
            pipelines: {type: array, items: {$ref: '#/components/schemas/DashboardPipeline'}}
    DashboardGroup:
      type: object
      description: A pipeline group or an environment.
      required: [name, pipelines]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        pipelines: {type: array, items: {type: string}}
        can_administer: {type: boolean}
        defines_pipelines: {type: boolean}
    DashboardPipeline:
      type: object
      required: [name, locked, pause_info, _embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        last_updated_timestamp:
          type: integer
          format: int64
          description: A change counter, not a time.
        locked: {type: boolean}
        pause_info: {$ref: '#/components/schemas/PauseInfo'}
        template_info: {$ref: '#/components/schemas/DashboardTemplateInfo'}
        can_operate: {type: boolean}
        can_administer: {type: boolean}
        can_unlock: {type: boolean}
        can_pause: {type: boolean}
        from_config_repo: {type: boolean}
        config_repo_id: {type: string}
        config_repo_material_url: {type: string}
        tracking_tool: {$ref: '#/components/schemas/DashboardTrackingTool'}
        _embedded:
          type: object
          required: [instances]
          properties:
            instances:
              type: array
              items: {$ref: '#/components/schemas/DashboardInstance'}
              description: Empty if the pipeline has never run; several while more than one run is active.
    PauseInfo:
      type: object
      required: [paused]
      properties:
        paused: {type: boolean}
        paused_by: {type: string, nullable: true}
        pause_reason: {type: string, nullable: true}
        paused_at: {type: string, format: date-time, nullable: true}
    DashboardTemplateInfo:
      type: object
      required: [is_using_template]
      properties:
        is_using_template: {type: boolean}
        template_name: {type: string, nullable: true}
    DashboardTrackingTool:
      type: object
      properties:
        regex: {type: string}
        link: {type: string}
    DashboardInstance:
      type: object
      required: [counter, _embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        counter:
          type: integer
          format: int64
          description: A first run that is still being prepared has -1.
        label: {type: string, nullable: true}
        triggered_by:
          type: string
          nullable: true
          description: A phrase for display, not a login.
        scheduled_at: {type: string, format: date-time, nullable: true}
        _embedded:
          type: object
          required: [stages]
          properties:
            stages: {type: array, items: {$ref: '#/components/schemas/DashboardStage'}}
    DashboardStage:
      type: object
      required: [name, counter, status]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        counter:
          type: string
          description: A number, as text.
        status: {$ref: '#/components/schemas/StageStatus'}
        approval_type: {type: string, enum: [auto, manual]}
        approved_by: {type: string, nullable: true}
        cancelled_by: {type: string}
        scheduled_at:
          type: string
          format: date-time
          nullable: true
          description: A meaningless time in the future for a stage that has not run.
        allow_only_on_success_of_previous_stage: {type: boolean}
        can_operate: {type: boolean}
        previous_stage: {$ref: '#/components/schemas/DashboardStage'}
    DashboardViews:
      type: object
      required: [filters]
      properties:
        filters: {type: array, items: {$ref: '#/components/schemas/DashboardView'}}
    DashboardView:
      type: object
      required: [name, type]
      properties:
        name: {type: string}
        type:
          type: string
          enum: [blacklist, whitelist]
          description: Whether `pipelines` names the hidden ones or the shown ones.
        pipelines: {type: array, items: {type: string}}
        state:
          type: array
          items: {type: string, enum: [building, failing]}
          description: Only the web page applies this filter.
