paths:
  /go/api/current_user:
    get:
      operationId: get_current_user
      tags: [current-user]
      summary: Get the caller's own account
      description: Gives 403 when security is off.
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: The account.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/CurrentUser'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: update_current_user
      tags: [current-user]
      summary: Change the caller's e-mail settings and aliases
      x-effect: configure
      x-least-role: user
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/CurrentUserUpdate'}
      responses:
        '200':
          description: The account as saved.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/CurrentUser'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    CurrentUser:
      type: object
      required: [login_name]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        login_name: {type: string}
        display_name: {type: string, nullable: true}
        enabled: {type: boolean}
        email: {type: string, nullable: true}
        email_me: {type: boolean}
        checkin_aliases:
          type: array
          items: {type: string}
          description: Names that mark a commit as this user's.
    CurrentUserUpdate:
      type: object
      description: An optional field that is left out stays as it is.
      required: [email_me]
      properties:
        email: {type: string}
        email_me: {type: boolean}
        checkin_aliases: {type: array, items: {type: string}}
