paths:
  /go/api/current_user/access_tokens:
    get:
      operationId: list_own_access_tokens
      tags: [access-tokens]
      summary: List the caller's access tokens
      description: 'Needs a password login: a caller who uses a token gets 403.'
      x-effect: read
      x-least-role: user
      security: [{basic: []}]
      parameters:
        - name: filter
          in: query
          description: Which tokens to list; active ones when left out.
          schema: {type: string, enum: [active, revoked, all]}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AccessTokenList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_access_token
      tags: [access-tokens]
      summary: Create an access token for the caller
      description: 'Needs a password login: a caller who uses a token gets 403. No later reply holds the token itself.'
      x-effect: configure
      x-least-role: user
      security: [{basic: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NewAccessToken'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AccessToken'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/current_user/access_tokens/{id}:
    get:
      operationId: get_own_access_token
      tags: [access-tokens]
      summary: Get one of the caller's access tokens
      description: 'Needs a password login: a caller who uses a token gets 403.'
      x-effect: read
      x-least-role: user
      security: [{basic: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AccessToken'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/current_user/access_tokens/{id}/revoke:
    post:
      operationId: revoke_own_access_token
      tags: [access-tokens]
      summary: Revoke one of the caller's access tokens
      description: >-
        Needs a password login: a caller who uses a token gets 403. A token that is already revoked gives 409.
      x-effect: delete
      x-least-role: user
      security: [{basic: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AccessTokenRevocation'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AccessToken'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/access_tokens:
    get:
      operationId: list_access_tokens
      tags: [access-tokens]
      summary: List the access tokens of all users
      description: 'Needs a password login: a caller who uses a token gets 403.'
      x-effect: read
      x-least-role: admin
      security: [{basic: []}]
      parameters:
        - name: filter
          in: query
          description: Which tokens to list; active ones when left out.
          schema: {type: string, enum: [active, revoked, all]}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AccessTokenList'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/access_tokens/{id}:
    get:
      operationId: get_access_token
      tags: [access-tokens]
      summary: Get any user's access token
      description: 'Needs a password login: a caller who uses a token gets 403.'
      x-effect: read
      x-least-role: admin
      security: [{basic: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AccessToken'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/access_tokens/{id}/revoke:
    post:
      operationId: revoke_access_token
      tags: [access-tokens]
      summary: Revoke any user's access token
      description: >-
        Needs a password login: a caller who uses a token gets 403. A token that is already revoked gives 409.
      x-effect: delete
      x-least-role: admin
      security: [{basic: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AccessTokenRevocation'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/AccessToken'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    AccessTokenList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [access_tokens]
          properties:
            access_tokens: {type: array, items: {$ref: '#/components/schemas/AccessToken'}}
    AccessToken:
      type: object
      required: [id, username, revoked]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id: {type: integer, format: int64}
        description: {type: string}
        username: {type: string}
        revoked: {type: boolean}
        revoke_cause: {type: string, nullable: true}
        revoked_by: {type: string, nullable: true}
        revoked_at: {type: string, format: date-time, nullable: true}
        revoked_because_user_deleted:
          type: boolean
          description: Sent by the admin routes only.
        created_at: {type: string, format: date-time}
        last_used_at: {type: string, format: date-time, nullable: true}
        token:
          type: string
          description: The secret. Sent once, in the reply that creates it.
    NewAccessToken:
      type: object
      required: [description]
      properties:
        description: {type: string}
    AccessTokenRevocation:
      type: object
      properties:
        revoke_cause: {type: string}
