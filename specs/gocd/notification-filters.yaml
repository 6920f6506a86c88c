paths:
  /go/api/notification_filters:
    get:
      operationId: list_notification_filters
      tags: [notification-filters]
      summary: List the caller's e-mail notification filters
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/NotificationFilterList'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_notification_filter
      tags: [notification-filters]
      summary: Create a notification filter for the caller
      description: Gives 400 unless a mail server is configured.
      x-effect: configure
      x-least-role: user
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NotificationFilter'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/NotificationFilter'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/notification_filters/{id}:
    get:
      operationId: get_notification_filter
      tags: [notification-filters]
      summary: Get one of the caller's notification filters
      x-effect: read
      x-least-role: user
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/NotificationFilter'}
        default: {$ref: '#/components/responses/Error'}
    patch:
      operationId: update_notification_filter
      tags: [notification-filters]
      summary: Replace one of the caller's notification filters
      description: Gives 400 unless a mail server is configured. The body is a whole filter.
      x-effect: configure
      x-least-role: user
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/NotificationFilter'}
      responses:
        '200':
          description: The state after the change.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/NotificationFilter'}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: delete_notification_filter
      tags: [notification-filters]
      summary: Delete one of the caller's notification filters
      description: An unknown id gives 200 too.
      x-effect: delete
      x-least-role: user
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: A message that says what was done.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/Message'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    NotificationFilterList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [filters]
          properties:
            filters: {type: array, items: {$ref: '#/components/schemas/NotificationFilter'}}
    NotificationFilter:
      type: object
      required: [pipeline, stage, event]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        id:
          type: integer
          format: int64
          description: Chosen by the server.
        pipeline:
          type: string
          description: A name, or `[Any Pipeline]`.
        stage:
          type: string
          description: A name, or `[Any Stage]`.
        event: {type: string, enum: [All, Passes, Fails, Breaks, Fixed, Cancelled]}
        match_commits:
          type: boolean
          description: Notify only of runs that hold the user's own commits.
        errors: {$ref: '#/components/schemas/FieldErrors'}
