paths:
  /go/api/admin/security/system_admins:
    get:
      operationId: get_system_admins
      tags: [system-admins]
      summary: Get the users and roles that administer the server
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/SystemAdmins'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_system_admins
      tags: [system-admins]
      summary: Replace the system admins
      description: With no user and no role listed, every user is an admin.
      x-effect: configure
      x-least-role: admin
      parameters:
        - {$ref: '#/components/parameters/IfMatch'}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SystemAdmins'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/SystemAdmins'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: bulk_update_system_admins
      tags: [system-admins]
      summary: Add and remove system admins
      description: No ETag guards the write.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SystemAdminsPatch'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/SystemAdmins'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    SystemAdmins:
      type: object
      required: [users, roles]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        users: {type: array, items: {type: string}}
        roles: {type: array, items: {type: string}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    SystemAdminsPatch:
      type: object
      required: [operations]
      properties:
        operations: {$ref: '#/components/schemas/SystemAdminChanges'}
    SystemAdminChanges:
      type: object
      properties:
        users: {$ref: '#/components/schemas/NameChanges'}
        roles: {$ref: '#/components/schemas/NameChanges'}
