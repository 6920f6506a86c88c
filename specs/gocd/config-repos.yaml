paths:
  /go/api/admin/config_repos:
    get:
      operationId: list_config_repos
      tags: [config-repos]
      summary: List config repositories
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
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/ConfigRepoList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_config_repo
      tags: [config-repos]
      summary: Create a config repository
      x-effect: configure
      x-least-role: policy-administer
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ConfigRepo'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/ConfigRepo'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/config_repos/{id}:
    get:
      operationId: get_config_repo
      tags: [config-repos]
      summary: Get a config repository
      description: >-
        Credentials in the material URL are in clear on 25.4.0, except for Subversion, and masked from 26.1.0.
      x-effect: read
      x-least-role: policy-view
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/ConfigRepo'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_config_repo
      tags: [config-repos]
      summary: Replace a config repository
      description: Another id in the body renames it. A masked URL is stored as sent, which destroys the credential.
      x-effect: configure
      x-least-role: policy-administer
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ConfigRepo'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/ConfigRepo'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_config_repo
      tags: [config-repos]
      summary: Delete a config repository
      x-effect: delete
      x-least-role: policy-administer
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/config_repos/{id}/status:
    get:
      operationId: get_config_repo_status
      tags: [config-repos]
      summary: Tell whether a config repository is being updated
      x-effect: read
      x-least-role: policy-view
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/ConfigRepoStatus'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/config_repos/{id}/trigger_update:
    post:
      operationId: trigger_config_repo_update
      tags: [config-repos]
      summary: Poll and parse a config repository now
      description: Gives 409 during an update, but only if the material has `auto_update` on.
      x-effect: act
      x-least-role: policy-administer
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      responses:
        '201':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/config_repos/{id}/definitions:
    get:
      operationId: get_config_repo_definitions
      tags: [config-repos]
      summary: List the pipelines and environments that a config repository defines
      description: Also gives 404 for a repository that exists but has never parsed.
      x-effect: read
      x-least-role: policy-view
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/ConfigRepoDefinitions'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/config_repo_ops/preflight:
    post:
      operationId: preflight_config_repo
      tags: [config-repos]
      summary: Check config files without saving them
      description: Invalid files still give 200, with `valid` false.
      x-effect: read
      x-least-role: admin
      parameters:
        - name: pluginId
          in: query
          required: true
          description: The plugin that parses the files, such as `yaml.config.plugin`.
          schema: {type: string}
        - name: repoId
          in: query
          description: The repository whose files these replace. Without it they count as a new repository.
          schema: {type: string}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {$ref: '#/components/schemas/PreflightFiles'}
      responses:
        '200':
          description: The result.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/PreflightResult'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/config_repos:
    get:
      operationId: list_config_repo_states
      tags: [config-repos]
      summary: List config repositories with the result of their latest parse
      description: >-
        Holds only those that the role policy lets the caller view, so an empty list does not mean that there are
        none.
      x-effect: read
      x-least-role: user
      x-undocumented: true
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v4+json:
              schema: {$ref: '#/components/schemas/ConfigRepoStateList'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    ConfigRepoList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [config_repos]
          properties:
            config_repos: {type: array, items: {$ref: '#/components/schemas/ConfigRepo'}}
    ConfigRepo:
      type: object
      description: A repository whose files define pipelines and environments.
      required: [id, plugin_id, material]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        plugin_id: {type: string}
        material: {$ref: '#/components/schemas/ConfigRepoMaterial'}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        rules:
          type: array
          items: {$ref: '#/components/schemas/ReferenceRule'}
          description: What its files may refer to. With no rule, nothing.
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ConfigRepoStatus:
      type: object
      required: [in_progress]
      properties:
        in_progress: {type: boolean}
    ConfigRepoDefinitions:
      type: object
      description: Each list is absent when it would be empty.
      properties:
        environments: {type: array, items: {$ref: '#/components/schemas/ConfigRepoDefinition'}}
        groups: {type: array, items: {$ref: '#/components/schemas/ConfigRepoGroup'}}
    ConfigRepoGroup:
      type: object
      required: [name]
      properties:
        name: {type: string}
        pipelines: {type: array, items: {$ref: '#/components/schemas/ConfigRepoDefinition'}}
    ConfigRepoDefinition:
      type: object
      required: [name]
      properties:
        name: {type: string}
    PreflightFiles:
      type: object
      required: ['files[]']
      properties:
        files[]:
          type: array
          items: {type: string, format: binary}
          description: One part for each file, with its file name.
    PreflightResult:
      type: object
      required: [valid]
      properties:
        valid: {type: boolean}
        errors: {type: array, items: {type: string}}
    ConfigRepoStateList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [config_repos]
          properties:
            config_repos: {type: array, items: {$ref: '#/components/schemas/ConfigRepoState'}}
        auto_completion: {type: array, items: {$ref: '#/components/schemas/AutoCompletion'}}
    ConfigRepoState:
      type: object
      required: [id, plugin_id, material]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: string}
        plugin_id: {type: string}
        material: {$ref: '#/components/schemas/ConfigRepoMaterial'}
        configuration: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
        rules: {type: array, items: {$ref: '#/components/schemas/ReferenceRule'}}
        material_update_in_progress: {type: boolean}
        parse_info: {$ref: '#/components/schemas/ConfigRepoParseInfo'}
    ConfigRepoParseInfo:
      type: object
      description: Empty until the first attempt to parse.
      properties:
        error:
          type: string
          nullable: true
          description: Why the latest attempt failed.
        latest_parsed_modification: {allOf: [{$ref: '#/components/schemas/ConfigRepoModification'}], nullable: true}
        good_modification:
          allOf: [{$ref: '#/components/schemas/ConfigRepoModification'}]
          nullable: true
          description: The newest commit that parsed.
    ConfigRepoModification:
      type: object
      properties:
        revision: {type: string, nullable: true}
        username: {type: string, nullable: true}
        email_address: {type: string, nullable: true}
        comment: {type: string, nullable: true}
        modified_time: {type: string, format: date-time, nullable: true}
    AutoCompletion:
      type: object
      description: The names that exist of one kind of entity.
      required: [key]
      properties:
        key: {type: string}
        value: {type: array, items: {type: string}}
