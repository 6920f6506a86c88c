paths:
  /go/api/admin/config.xml:
    get:
      operationId: get_config_xml
      tags: [config-xml]
      summary: Get the whole configuration as XML
      description: Holds the server's secrets in clear.
      x-effect: read
      x-least-role: admin
      parameters:
        - name: md5
          in: query
          description: On 25.4.0, gives 409 unless this is the current digest. Ignored from 26.1.0.
          schema: {type: string}
      responses:
        '200':
          description: What was asked for.
          headers:
            X-CRUISE-CONFIG-MD5:
              description: The digest of this version of the configuration.
              schema: {type: string}
          content:
            text/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/config/current.xml:
    get:
      operationId: get_current_config_xml
      tags: [config-xml]
      summary: Get the whole configuration as XML, by its older route
      description: Removed in 26.1.0. Holds the server's secrets in clear.
      x-effect: read
      x-least-role: admin
      deprecated: true
      responses:
        '200':
          description: What was asked for.
          headers:
            X-CRUISE-CONFIG-MD5:
              description: The digest of this version of the configuration.
              schema: {type: string}
          content:
            text/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/api/admin/config/{md5}.xml:
    get:
      operationId: get_past_config_xml
      tags: [config-xml]
      summary: Get an earlier version of the configuration as XML
      description: Removed in 26.1.0. An unknown digest gives 500. Holds the server's secrets in clear.
      x-effect: read
      x-least-role: admin
      deprecated: true
      parameters:
        - {name: md5, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: What was asked for.
          headers:
            X-CRUISE-CONFIG-MD5:
              description: The digest of this version of the configuration.
              schema: {type: string}
          content:
            text/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
