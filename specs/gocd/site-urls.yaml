paths:
  /go/api/admin/config/server/site_urls:
    get:
      operationId: get_site_urls
      tags: [site-urls]
      summary: Get the server's public URLs
      x-effect: read
      x-least-role: admin
      responses:
        '200':
          description: What was asked for.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/SiteUrls'}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: create_site_urls
      tags: [site-urls]
      summary: Set the server's public URLs
      description: Does the same as the PUT.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SiteUrls'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/SiteUrls'}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: update_site_urls
      tags: [site-urls]
      summary: Replace the server's public URLs
      description: A URL left out is cleared. No ETag guards the write.
      x-effect: configure
      x-least-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SiteUrls'}
      responses:
        '200':
          description: The state after the change.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/SiteUrls'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    SiteUrls:
      type: object
      description: A URL that is not set is an empty string.
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        site_url: {type: string, nullable: true}
        secure_site_url: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
