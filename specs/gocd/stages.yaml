paths:
  /go/api/stages/{pipeline_name}/{pipeline_counter}/{stage_name}/run:
    post:
      operationId: run_stage
      tags: [stages]
      summary: Approve a manual stage, or run a stage again
      description: >-
        Starts the stage even after a failed one, unless it has `allow_only_on_success`. Gives 400 if the stage before
        has not run, 409 if the pipeline is paused or the run is active, 403 for an unknown stage and 500 for an
        unknown run.
      x-effect: act
      x-least-role: group-operate and stage-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '202':
          description: Scheduled. The new stage counter is not given.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/stages/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}:
    get:
      operationId: get_stage_instance
      tags: [stage-instances]
      summary: Get one attempt of a stage
      description: >-
        An attempt that does not exist is a 200: with broken JSON up to 25.4.0, and with counter 0 from 26.1.0.
      x-effect: read
      x-least-role: pipeline-view
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: stage_counter, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The attempt.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/StageInstance'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/stages/{pipeline_name}/{stage_name}/history:
    get:
      operationId: get_stage_history
      tags: [stage-instances]
      summary: List every attempt of a stage, newest first
      description: An unknown stage gives an empty list.
      x-effect: read
      x-least-role: pipeline-view
      x-paging: {style: cursor, items: stages}
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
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
          description: One page of attempts.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/StageHistory'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/stages/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/cancel:
    post:
      operationId: cancel_stage
      tags: [stage-instances]
      summary: Cancel a running stage
      description: A stage that is not running also gives 200; only the message differs.
      x-effect: act
      x-least-role: group-operate and pipeline-view and stage-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: stage_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '200':
          description: Cancelled, or not running.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/stages/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/run-failed-jobs:
    post:
      operationId: run_failed_jobs
      tags: [stage-instances]
      summary: Run a stage's failed and cancelled jobs again
      description: Gives 400 if there are none, and 409 if the pipeline is paused or the run is active.
      x-effect: act
      x-least-role: group-operate and pipeline-view and stage-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: stage_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '202':
          description: Scheduled as a new attempt of the stage.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/stages/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/run-selected-jobs:
    post:
      operationId: run_selected_jobs
      tags: [stage-instances]
      summary: Run the named jobs of a stage again
      description: Gives 404 for an unknown job, and 409 if the pipeline is paused or the run is active.
      x-effect: act
      x-least-role: group-operate and pipeline-view and stage-operate
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: stage_counter, in: path, required: true, schema: {type: integer, format: int64}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/JobSelection'}
      responses:
        '202':
          description: Scheduled as a new attempt of the stage.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    StageStatus:
      type: string
      description: A `Failing` stage is still running. A stage whose jobs wait for an agent is `Building`.
      enum: [Building, Failing, Passed, Failed, Cancelled, Unknown]
    RunResult:
      type: string
      description: The result of a stage or job. A stage's can be `Failed` while other jobs of it still run.
      enum: [Passed, Failed, Cancelled, Unknown]
    StageInstance:
      type: object
      required: [name, counter, jobs]
      properties:
        name: {type: string}
        counter:
          type: integer
          format: int64
          description: Zero means that there is no such attempt.
        pipeline_name: {type: string}
        pipeline_counter: {type: integer, format: int64}
        result: {$ref: '#/components/schemas/RunResult'}
        approval_type: {nullable: true, allOf: [{$ref: '#/components/schemas/ApprovalType'}]}
        approved_by: {type: string, nullable: true}
        cancelled_by: {type: string}
        scheduled_at:
          type: integer
          format: int64
          description: Epoch milliseconds.
        last_transitioned_time:
          type: integer
          format: int64
          description: Epoch milliseconds.
        rerun_of_counter: {type: integer, format: int64, nullable: true}
        fetch_materials: {type: boolean}
        clean_working_directory: {type: boolean}
        artifacts_deleted: {type: boolean}
        jobs:
          type: array
          items: {$ref: '#/components/schemas/JobInstance'}
          description: Their pipeline and stage fields are null.
    StageHistory:
      type: object
      description: A page of attempts. `_links` is absent when there is no other page.
      required: [stages]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        stages: {type: array, items: {$ref: '#/components/schemas/StageHistoryEntry'}}
    StageHistoryEntry:
      type: object
      required: [name, counter, jobs]
      properties:
        name: {type: string}
        counter:
          type: string
          description: A number, as text.
        pipeline_name: {type: string}
        pipeline_counter: {type: integer, format: int64}
        result: {$ref: '#/components/schemas/RunResult'}
        approval_type: {nullable: true, allOf: [{$ref: '#/components/schemas/ApprovalType'}]}
        approved_by: {type: string, nullable: true}
        cancelled_by: {type: string}
        rerun_of_counter: {type: integer, format: int64, nullable: true}
        jobs: {type: array, items: {$ref: '#/components/schemas/JobSummary'}}
    JobSelection:
      type: object
      required: [jobs]
      properties:
        jobs:
          type: array
          items: {type: string}
          description: Job names. Case matters here.
