paths:
  /go/api/admin/security/roles:
    get:
      operationId: list_roles
      tags: [roles]
      summary: List roles
      x-effect: read
      x-least-role: admin
      parameters:
        - name: type
          in: query
          description: Only roles of this kind.
          schema: {type: string, enum: [gocd, plugin]}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/RoleList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_role
      tags: [roles]
      summary: Create a role
      description: A plugin role needs an authorization plugin that supports roles.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Role'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Role'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: bulk_update_roles
      tags: [roles]
      summary: Add users to roles and remove users from them
      description: No ETag guards the write.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/RoleBulkUpdate'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/RoleList'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/security/roles/{role_name}:
    get:
      operationId: get_role
      tags: [roles]
      summary: Get a role
      x-effect: read
      x-least-role: admin
      parameters:
        - {name: role_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Role'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_role
      tags: [roles]
      summary: Replace a role
      description: A body without `policy` removes the policy. The name cannot change.
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: role_name, in: path, required: true, schema: {type: string}}
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Role'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Role'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_role
      tags: [roles]
      summary: Delete a role
      x-effect: delete
      x-least-role: admin
      parameters:
        - {name: role_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    RoleList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [roles]
          properties:
            roles: {type: array, items: {$ref: '#/components/schemas/Role'}}
    Role:
      description: A set of users, listed in GoCD or decided by a plugin.
      oneOf:
        - {$ref: '#/components/schemas/GocdRole'}
        - {$ref: '#/components/schemas/PluginRole'}
      discriminator:
        propertyName: type
        mapping:
          gocd: '#/components/schemas/GocdRole'
          plugin: '#/components/schemas/PluginRole'
    GocdRole:
      type: object
      required: [name, type, attributes]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        type: {type: string, enum: [gocd]}
        attributes: {$ref: '#/components/schemas/GocdRoleAttributes'}
        policy: {type: array, items: {$ref: '#/components/schemas/PolicyDirective'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    GocdRoleAttributes:
      type: object
      properties:
        users: {type: array, items: {type: string}}
    PluginRole:
      type: object
      required: [name, type, attributes]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        name: {type: string}
        type: {type: string, enum: [plugin]}
        attributes: {$ref: '#/components/schemas/PluginRoleAttributes'}
        policy: {type: array, items: {$ref: '#/components/schemas/PolicyDirective'}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PluginRoleAttributes:
      type: object
      properties:
        auth_config_id: {type: string}
        properties: {type: array, items: {$ref: '#/components/schemas/ConfigurationProperty'}}
    PolicyDirective:
      type: object
      required: [permission]
      properties:
        permission: {type: string, enum: [allow, deny]}
        action:
          type: string
          description: '`view` or `administer`.'
        type:
          type: string
          description: '`environment`, `config_repo`, `cluster_profile`, `elastic_agent_profile` or `*`.'
        resource:
          type: string
          description: A name, in which `*` and `?` are wildcards.
        errors: {$ref: '#/components/schemas/FieldErrors'}
    RoleBulkUpdate:
      type: object
      required: [operations]
      properties:
        operations: {type: array, items: {$ref: '#/components/schemas/RoleMembershipChange'}}
    RoleMembershipChange:
      type: object
      required: [role, users]
      properties:
        role: {type: string}
        users: {$ref: '#/components/schemas/NameChanges'}
