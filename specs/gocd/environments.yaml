paths:
  /go/api/admin/environments:
    get:
      operationId: list_environments
      tags: [environments]
      summary: List environments
      description: >-
        Holds only those that the role policy lets the caller view, so an empty list does not mean that there are
        none.
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/EnvironmentList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_environment
      tags: [environments]
      summary: Create an environment
      x-effect: configure
      x-least-role: policy-administer
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Environment'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Environment'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/environments/{environment_name}:
    get:
      operationId: get_environment
      tags: [environments]
      summary: Get an environment
      x-effect: read
      x-least-role: policy-view
      parameters:
        - {name: environment_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Environment'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_environment
      tags: [environments]
      summary: Replace an environment
      description: Pipelines and variables left out are removed. The name cannot change.
      x-effect: configure
      x-least-role: policy-administer
      parameters:
        - {name: environment_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Environment'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Environment'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_environment
      tags: [environments]
      summary: Delete an environment
      x-effect: delete
      x-least-role: policy-administer
      parameters:
        - {name: environment_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: patch_environment
      tags: [environments]
      summary: Add and remove pipelines and variables of an environment
      description: No ETag guards the write.
      x-effect: configure
      x-least-role: policy-administer
      parameters:
        - {name: environment_name, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/EnvironmentPatch'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Environment'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/internal/environments/merged:
    get:
      operationId: list_merged_environments
      tags: [environments]
      summary: List environments with their agents and the origin of each part
      description: >-
        Holds only those that the role policy lets the caller view, so an empty list does not mean that there are
        none.
      x-effect: read
      x-least-role: user
      x-undocumented: true
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MergedEnvironmentList'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    EnvironmentList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [environments]
          properties:
            environments: {type: array, items: {$ref: '#/components/schemas/Environment'}}
    Environment:
      type: object
      description: Pipelines that share agents and variables. Its agents are not listed here.
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        pipelines: {type: array, items: {$ref: '#/components/schemas/EnvironmentPipeline'}}
        environment_variables: {type: array, items: {$ref: '#/components/schemas/EnvironmentVariable'}}
    EnvironmentPipeline:
      type: object
      required: [name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
    EnvironmentPatch:
      type: object
      properties:
        pipelines: {$ref: '#/components/schemas/NameChanges'}
        environment_variables: {$ref: '#/components/schemas/EnvironmentVariableChanges'}
    EnvironmentVariableChanges:
      type: object
      properties:
        add: {type: array, items: {$ref: '#/components/schemas/EnvironmentVariable'}}
        remove:
          type: array
          items: {type: string}
          description: Names of variables.
    MergedEnvironmentList:
      type: object
      required: [_embedded]
      properties:
        _embedded:
          type: object
          required: [environments]
          properties:
            environments: {type: array, items: {$ref: '#/components/schemas/MergedEnvironment'}}
    MergedEnvironment:
      type: object
      description: An environment as the server's own configuration and the config repositories define it together.
      required: [name]
      properties:
        name: {type: string}
        origins: {type: array, items: {$ref: '#/components/schemas/Origin'}}
        pipelines: {type: array, items: {$ref: '#/components/schemas/MergedEnvironmentPipeline'}}
        agents: {type: array, items: {$ref: '#/components/schemas/MergedEnvironmentAgent'}}
        environment_variables: {type: array, items: {$ref: '#/components/schemas/MergedEnvironmentVariable'}}
    MergedEnvironmentPipeline:
      type: object
      required: [name]
      properties:
        name: {type: string}
        origin: {$ref: '#/components/schemas/Origin'}
    MergedEnvironmentAgent:
      type: object
      required: [uuid]
      properties:
        uuid: {type: string}
        origin: {$ref: '#/components/schemas/Origin'}
    MergedEnvironmentVariable:
      type: object
      required: [name]
      properties:
        name: {type: string}
        secure: {type: boolean}
        value: {type: string, nullable: true}
        encrypted_value: {type: string, nullable: true}
        origin: {$ref: '#/components/schemas/Origin'}
