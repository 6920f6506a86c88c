paths:
  /go/api/agents:
    get:
      operationId: list_agents
      tags: [agents]
      summary: List all agents, in no fixed order
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: The agents.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/AgentList'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: update_agents
      tags: [agents]
      summary: Enable or disable several agents, or add and remove their resources and environments
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AgentBulkUpdate'}
      responses:
        '200':
          description: Updated.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_agents
      tags: [agents]
      summary: Delete several agents
      description: Each must be disabled and not building.
      x-effect: delete
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AgentSelection'}
      responses:
        '200':
          description: Deleted.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/agents/{uuid}:
    get:
      operationId: get_agent
      tags: [agents]
      summary: Get an agent
      x-effect: read
      x-least-role: user
      parameters:
        - {name: uuid, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The agent.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/Agent'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: update_agent
      tags: [agents]
      summary: Change an agent
      description: >-
        The reply shows even a healthy agent as `Missing`, with no sandbox or free space. Read the agent again for
        those.
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: uuid, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AgentUpdate'}
      responses:
        '200':
          description: The agent as saved.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/Agent'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_agent
      tags: [agents]
      summary: Delete an agent
      description: Gives 422 unless it is disabled and not building.
      x-effect: delete
      x-least-role: admin
      parameters:
        - {name: uuid, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: Deleted.
          content:
            application/vnd.go.cd.v7+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/agents/{uuid}/job_run_history:
    get:
      operationId: get_agent_job_history
      tags: [agents]
      summary: List the jobs that an agent has run
      x-effect: read
      x-least-role: admin
      x-paging: {style: offset, items: jobs}
      parameters:
        - {name: uuid, in: path, required: true, schema: {type: string}}
        - name: offset
          in: query
          description: How many jobs to skip.
          schema: {type: integer, format: int64}
        - name: page_size
          in: query
          description: From 10 to 100, and 50 if unset.
          schema: {type: integer, format: int64}
        - name: sort_column
          in: query
          description: '`completed` if unset.'
          schema: {type: string, enum: [pipeline, stage, job, result, completed, duration]}
        - name: sort_order
          in: query
          description: '`DESC` if unset.'
          schema: {type: string, enum: [ASC, DESC]}
      responses:
        '200':
          description: One page of jobs.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AgentJobHistory'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/agents/{uuid}/kill_running_tasks:
    post:
      operationId: kill_agent_tasks
      tags: [agents]
      summary: Kill the tasks that an agent still runs for a cancelled job
      description: Gives 409 unless the build state is `Cancelled`, or if a kill is already pending.
      x-effect: act
      x-least-role: admin
      x-accept: application/vnd.go.cd.v7+json
      parameters:
        - {name: uuid, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '202':
          description: The agent will be told.
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    AgentList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [agents]
          properties:
            agents: {type: array, items: {$ref: '#/components/schemas/Agent'}}
    Agent:
      type: object
      required: [uuid, hostname, agent_config_state, agent_state]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        uuid: {type: string}
        hostname: {type: string}
        ip_address: {type: string, nullable: true}
        sandbox: {type: string, nullable: true}
        operating_system: {type: string, nullable: true}
        free_space: {$ref: '#/components/schemas/FreeSpace'}
        agent_config_state: {$ref: '#/components/schemas/AgentConfigState'}
        agent_state: {$ref: '#/components/schemas/AgentState'}
        build_state: {$ref: '#/components/schemas/AgentBuildState'}
        agent_version: {type: string, nullable: true}
        agent_bootstrapper_version: {type: string, nullable: true}
        resources:
          type: array
          items: {type: string}
          description: Absent for an elastic agent.
        environments: {type: array, items: {$ref: '#/components/schemas/AgentEnvironment'}}
        build_details: {$ref: '#/components/schemas/AgentBuildDetails'}
        elastic_agent_id: {type: string}
        elastic_plugin_id: {type: string}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    FreeSpace:
      description: Free disk space in bytes, or `unknown`.
      oneOf: [{type: integer, format: int64}, {type: string, enum: [unknown]}]
    AgentConfigState:
      type: string
      enum: [Pending, Enabled, Disabled]
    AgentState:
      type: string
      enum: [Idle, Building, LostContact, Missing, Unknown]
    AgentBuildState:
      type: string
      enum: [Idle, Building, Cancelled, Unknown]
    AgentEnvironment:
      type: object
      required: [name]
      properties:
        name: {type: string}
        origin: {$ref: '#/components/schemas/AgentEnvironmentOrigin'}
    AgentEnvironmentOrigin:
      type: object
      description: Where the agent was put in the environment; `unknown` if no such environment is defined.
      required: [type]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        type: {type: string, enum: [gocd, config-repo, unknown]}
    AgentBuildDetails:
      type: object
      description: The job that an agent is building. Left out for a caller who may not view its pipeline.
      required: [pipeline_name, stage_name, job_name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        pipeline_name: {type: string}
        stage_name: {type: string}
        job_name: {type: string}
    AgentSwitch:
      type: string
      description: Enabling a pending agent approves it.
      enum: [Enabled, Disabled]
    AgentUpdate:
      type: object
      description: A field that is left out stays as it is.
      properties:
        hostname: {type: string}
        agent_config_state: {$ref: '#/components/schemas/AgentSwitch'}
        resources:
          type: array
          items: {type: string}
          description: Replaces the whole list.
        environments:
          type: array
          items: {type: string}
          description: Replaces the whole list.
    AgentSelection:
      type: object
      required: [uuids]
      properties:
        uuids: {type: array, items: {type: string}}
    AgentBulkUpdate:
      type: object
      required: [uuids]
      properties:
        uuids: {type: array, items: {type: string}}
        agent_config_state: {$ref: '#/components/schemas/AgentSwitch'}
        operations: {$ref: '#/components/schemas/AgentBulkOperations'}
    AgentBulkOperations:
      type: object
      properties:
        resources: {$ref: '#/components/schemas/AgentListChange'}
        environments: {$ref: '#/components/schemas/AgentListChange'}
    AgentListChange:
      type: object
      properties:
        add: {type: array, items: {type: string}}
        remove: {type: array, items: {type: string}}
    AgentJobHistory:
      type: object
      required: [uuid, jobs, pagination]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        uuid: {type: string}
        jobs: {type: array, items: {$ref: '#/components/schemas/AgentJob'}}
        pagination: {$ref: '#/components/schemas/Pagination'}
    AgentJob:
      type: object
      required: [pipeline_name, pipeline_counter, stage_name, stage_counter, job_name]
      properties:
        pipeline_name: {type: string}
        pipeline_counter: {type: integer, format: int64}
        stage_name: {type: string}
        stage_counter:
          type: string
          description: A number, as text.
        job_name: {type: string}
        result: {$ref: '#/components/schemas/RunResult'}
        rerun: {type: boolean}
        job_state_transitions: {type: array, items: {$ref: '#/components/schemas/AgentJobTransition'}}
    AgentJobTransition:
      type: object
      properties:
        state: {$ref: '#/components/schemas/JobState'}
        state_change_time: {type: string, format: date-time, nullable: true}
