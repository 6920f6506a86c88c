paths:
  /go/api/users:
    get:
      operationId: list_users
      tags: [users]
      summary: List users
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/UserList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_user
      tags: [users]
      summary: Create a user
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewUser'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/User'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: bulk_delete_users
      tags: [users]
      summary: Delete several users
      description: Each must be disabled first.
      x-effect: delete
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/UserBulkDelete'}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/users/{login_name}:
    get:
      operationId: get_user
      tags: [users]
      summary: Get a user
      x-effect: read
      x-least-role: admin
      parameters:
        - {name: login_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/User'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: update_user
      tags: [users]
      summary: Replace a user's settings
      description: Although it is a PATCH, fields left out are reset, and leaving out `enabled` enables a disabled user.
      x-effect: configure
      x-least-role: admin
      parameters:
        - {name: login_name, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/UserUpdate'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/User'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_user
      tags: [users]
      summary: Delete a user
      description: Gives 400 unless the user is disabled.
      x-effect: delete
      x-least-role: admin
      parameters:
        - {name: login_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/users/operations/state:
    patch:
      operationId: bulk_update_user_state
      tags: [users]
      summary: Enable or disable several users
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/UserStateUpdate'}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v3+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    UserList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [users]
          properties:
            users: {type: array, items: {$ref: '#/components/schemas/User'}}
    User:
      type: object
      required: [login_name, enabled]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        login_name: {type: string}
        display_name: {type: string, nullable: true}
        enabled: {type: boolean}
        email: {type: string, nullable: true}
        email_me: {type: boolean}
        is_admin: {type: boolean}
        roles: {type: array, items: {$ref: '#/components/schemas/UserRole'}}
        checkin_aliases:
          type: array
          items: {type: string}
          description: The names under which the user's commits appear.
    UserRole:
      type: object
      required: [name]
      properties:
        name: {type: string}
        type: {type: string, enum: [gocd, plugin]}
        attributes: {$ref: '#/components/schemas/UserRoleAttributes'}
    UserRoleAttributes:
      type: object
      description: Sent for a plugin role only.
      properties:
        auth_config_id: {type: string}
    NewUser:
      type: object
      required: [login_name]
      properties:
        login_name: {type: string}
        enabled: {type: boolean}
        email: {type: string}
        email_me: {type: boolean}
        checkin_aliases:
          type: array
          items: {type: string}
          description: The names under which the user's commits appear.
    UserUpdate:
      type: object
      properties:
        login_name:
          type: string
          description: Cannot differ from the name in the path.
        enabled: {type: boolean}
        email: {type: string}
        email_me: {type: boolean}
        checkin_aliases:
          type: array
          items: {type: string}
          description: The names under which the user's commits appear.
    UserBulkDelete:
      type: object
      required: [users]
      properties:
        users: {type: array, items: {type: string}}
    UserStateUpdate:
      type: object
      required: [users, operations]
      properties:
        users: {type: array, items: {type: string}}
        operations: {$ref: '#/components/schemas/UserStateChange'}
    UserStateChange:
      type: object
      required: [enable]
      properties:
        enable: {type: boolean}
