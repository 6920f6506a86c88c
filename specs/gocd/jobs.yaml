paths:
  /go/api/jobs/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/{job_name}:
    get:
      operationId: get_job_instance
      tags: [jobs]
      summary: Get one run of a job
      description: >-
        For a job that a partial rerun carried over, the answer is the earlier run, with its own `stage_counter`.
      x-effect: read
      x-least-role: pipeline-view
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: pipeline_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: stage_counter, in: path, required: true, schema: {type: integer, format: int64}}
        - {name: job_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The run.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/JobInstance'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/jobs/{pipeline_name}/{stage_name}/{job_name}/history:
    get:
      operationId: get_job_history
      tags: [jobs]
      summary: List a job's runs, newest first
      description: >-
        An unknown job gives an empty list. So does the config name of a job with several instances; ask for
        `NAME-runInstance-1` and so on.
      x-effect: read
      x-least-role: pipeline-view
      x-paging: {style: cursor, items: jobs}
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - {name: job_name, in: path, required: true, schema: {type: string}}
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
              schema: {$ref: '#/components/schemas/JobHistory'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    JobState:
      type: string
      enum:
        - Unknown
        - Scheduled
        - Assigned
        - Preparing
        - Building
        - Completing
        - Completed
        - Discontinued
        - Rescheduled
        - Paused
        - Waiting
    JobSummary:
      type: object
      required: [name]
      properties:
        name: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        result: {$ref: '#/components/schemas/RunResult'}
        scheduled_date:
          type: integer
          format: int64
          description: Epoch milliseconds.
    JobInstance:
      type: object
      required: [name, job_state_transitions]
      properties:
        name: {type: string}
        state: {$ref: '#/components/schemas/JobState'}
        result: {$ref: '#/components/schemas/RunResult'}
        scheduled_date:
          type: integer
          format: int64
          description: Epoch milliseconds.
        rerun: {type: boolean}
        original_job_id:
          type: integer
          format: int64
          nullable: true
          description: Set when a partial rerun carried the job over without running it.
        agent_uuid: {type: string, nullable: true}
        pipeline_name: {type: string, nullable: true}
        pipeline_counter: {type: integer, format: int64, nullable: true}
        stage_name: {type: string, nullable: true}
        stage_counter:
          type: string
          nullable: true
          description: A number, as text.
        job_state_transitions:
          type: array
          items: {$ref: '#/components/schemas/JobStateTransition'}
          description: Empty in job history.
    JobStateTransition:
      type: object
      properties:
        state: {$ref: '#/components/schemas/JobState'}
        state_change_time:
          type: integer
          format: int64
          description: Epoch milliseconds.
    JobHistory:
      type: object
      description: A page of runs. `_links` is absent when there is no other page.
      required: [jobs]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        jobs: {type: array, items: {$ref: '#/components/schemas/JobInstance'}}
