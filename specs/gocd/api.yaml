openapi: 3.0.3
info:
  title: GoCD
  version: 25.4.0
  description: >-
    The HTTP API of a GoCD server, checked against 25.4.0 and 26.1.0. Each operation has its own
    media-type version: send the success response's media type, exactly, as `Accept`, or GoCD answers 404.
servers:
  - url: http://localhost:8153
    description: The server's address without `/go`, which every path holds.
security:
  - bearer: []
  - basic: []
  - {}
paths: {}
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A personal access token. A server with security off refuses any credentials.
    basic:
      type: http
      scheme: basic
      description: A login and password. The access token operations accept nothing else.
  parameters:
    IfMatch:
      name: If-Match
      in: header
      required: true
      description: The `ETag` of the last read, without any leading `W/`. A stale or weak tag gives 412.
      schema: {type: string}
    Confirm:
      name: X-GoCD-Confirm
      in: header
      required: true
      description: GoCD refuses a write that has neither a body nor this header.
      schema: {type: string, enum: ["true"]}
  headers:
    ETag:
      description: The entity's version, for `If-Match`.
      schema: {type: string}
  responses:
    Error:
      description: >-
        A failure. Some have a body of text, HTML or XML, or none. A 404 under `/go/api` whose body is
        not just a `message` means a wrong route, method or media-type version.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Failure'}
  schemas:
    Message:
      type: object
      description: The server's account of what it did.
      required: [message]
      properties:
        message: {type: string}
    Failure:
      type: object
      description: Why a request failed.
      properties:
        message: {type: string, nullable: true}
        error:
          type: string
          description: Stands in for `message` when the request was not JSON.
        data:
          type: object
          description: The entity as submitted, secrets included. Any object inside it can hold `errors`.
          additionalProperties: {}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    FieldErrors:
      type: object
      description: Validation messages by field name. The server ignores them in a request.
      additionalProperties:
        type: array
        items: {type: string}
    Link:
      type: object
      required: [href]
      properties:
        href: {type: string}
    Links:
      type: object
      description: Related addresses. They name the host as the server saw it, which a proxy can make wrong.
      properties:
        self: {$ref: '#/components/schemas/Link'}
        doc: {$ref: '#/components/schemas/Link'}
        find: {$ref: '#/components/schemas/Link'}
        next: {$ref: '#/components/schemas/Link'}
        previous: {$ref: '#/components/schemas/Link'}
        current_user: {$ref: '#/components/schemas/Link'}
        pipeline: {$ref: '#/components/schemas/Link'}
        stage: {$ref: '#/components/schemas/Link'}
        job: {$ref: '#/components/schemas/Link'}
        schedule: {$ref: '#/components/schemas/Link'}
        vsm: {$ref: '#/components/schemas/Link'}
        stage_details_url: {$ref: '#/components/schemas/Link'}
        image: {$ref: '#/components/schemas/Link'}
        html: {$ref: '#/components/schemas/Link'}
    EnvironmentVariable:
      type: object
      description: A variable with either `value` or `encrypted_value`. A secure one reads back encrypted.
      required: [name]
      properties:
        name: {type: string}
        secure: {type: boolean}
        value: {type: string, nullable: true}
        encrypted_value: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ConfigurationProperty:
      type: object
      description: A plugin's setting, with at most one of `value` and `encrypted_value`.
      required: [key]
      properties:
        key: {type: string}
        value: {type: string, nullable: true}
        encrypted_value: {type: string, nullable: true}
        secure:
          type: boolean
          description: Asks the server to encrypt `value`. Never sent back, and only some operations read it.
        errors: {$ref: '#/components/schemas/FieldErrors'}
    Origin:
      type: object
      description: Where an entity is defined. The server ignores it in a request.
      required: [type]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        type: {type: string, enum: [gocd, config_repo]}
        id:
          type: string
          description: The config repository's id.
