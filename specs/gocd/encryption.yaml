paths:
  /go/api/admin/encrypt:
    post:
      operationId: encrypt_value
      tags: [encryption]
      summary: Encrypt a value with the server's key
      description: Stores nothing. By default a user gets 429 after 30 calls in a minute.
      x-effect: read
      x-least-role: any-group-admin or any-template-admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PlainValue'}
      responses:
        '200':
          description: The result.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/EncryptedValue'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    PlainValue:
      type: object
      required: [value]
      properties:
        value: {type: string}
    EncryptedValue:
      type: object
      required: [encrypted_value]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        encrypted_value:
          type: string
          description: 'Keep it secret: anyone who can edit a pipeline can have a job decrypt it.'
