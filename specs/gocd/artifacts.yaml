paths:
  /go/files/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/{job_name}.json:
    get:
      operationId: list_artifacts
      tags: [artifacts]
      summary: List a job's artifacts as a tree
      description: Gives 404 until the job has stored something.
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - name: stage_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: job_name, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The top-level entries.
          content:
            application/json:
              schema: {type: array, items: {$ref: '#/components/schemas/ArtifactEntry'}}
        default: {$ref: '#/components/responses/Error'}
  /go/files/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/{job_name}/{path}.json:
    get:
      operationId: list_artifact_directory
      tags: [artifacts]
      summary: List one directory of a job's artifacts
      description: If a file is named like the directory plus `.json`, the answer is that file.
      x-effect: read
      x-least-role: pipeline-view
      x-undocumented: true
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - name: stage_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: job_name, in: path, required: true, schema: {type: string}}
        - {name: path, in: path, required: true, x-file-path: true, schema: {type: string}}
      responses:
        '200':
          description: The directory's entries.
          content:
            application/json:
              schema: {type: array, items: {$ref: '#/components/schemas/ArtifactEntry'}}
        default: {$ref: '#/components/responses/Error'}
  /go/files/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/{job_name}/cruise-output/console.log:
    get:
      operationId: get_console_log
      tags: [artifacts]
      summary: Get a job's console log
      description: >-
        There is no range or tail, and nothing marks the end of a running log. A 404 means either no output yet or a
        purged log.
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - name: stage_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: job_name, in: path, required: true, schema: {type: string}}
        - name: startLineNumber
          in: query
          description: How many lines to skip. With it, a log that holds invalid bytes is cut short without notice.
          schema: {type: integer, format: int64}
      responses:
        '200':
          description: The log. It can hold bytes that are not UTF-8.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/files/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/{job_name}/{path}:
    get:
      operationId: get_artifact
      tags: [artifacts]
      summary: Download an artifact file
      description: Ranges are ignored. A path that holds `;` or `%` gives 400, and one that holds `..` gives 403. One with `?` or `:` is taken for another. Where there is no file `NAME.json`, the directory `NAME` is listed.
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - name: stage_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: job_name, in: path, required: true, schema: {type: string}}
        - {name: path, in: path, required: true, x-file-path: true, schema: {type: string}}
      responses:
        '200':
          description: The file. Its media type follows the file's name.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: upload_artifact
      tags: [artifacts]
      summary: Store a new artifact file, or unpack a zip into a directory
      description: Gives 403 if the file exists.
      x-effect: act
      x-least-role: stage-operate
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - name: stage_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: job_name, in: path, required: true, schema: {type: string}}
        - {name: path, in: path, required: true, x-file-path: true, schema: {type: string}}
        - {$ref: '#/components/parameters/Confirm'}
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {$ref: '#/components/schemas/ArtifactUpload'}
      responses:
        '201':
          description: Stored.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: append_to_artifact
      tags: [artifacts]
      summary: Append to an artifact file, creating it if needed
      description: Sending it twice appends twice.
      x-effect: act
      x-least-role: stage-operate
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - name: stage_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: job_name, in: path, required: true, schema: {type: string}}
        - {name: path, in: path, required: true, x-file-path: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        '200':
          description: Appended.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Error'}
  /go/files/{pipeline_name}/{pipeline_counter}/{stage_name}/{stage_counter}/{job_name}/{path}.zip:
    get:
      operationId: get_artifact_zip
      tags: [artifacts]
      summary: Download an artifact directory as a zip
      description: If a file is named like the directory plus `.zip`, the answer is that file.
      x-effect: read
      x-least-role: pipeline-view
      x-accept: '*/*'
      parameters:
        - {name: pipeline_name, in: path, required: true, schema: {type: string}}
        - name: pipeline_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: stage_name, in: path, required: true, schema: {type: string}}
        - name: stage_counter
          in: path
          required: true
          description: A number, or `latest`.
          schema: {type: string}
        - {name: job_name, in: path, required: true, schema: {type: string}}
        - {name: path, in: path, required: true, x-file-path: true, schema: {type: string}}
      responses:
        '200':
          description: The zip.
          content:
            application/zip:
              schema: {type: string, format: binary}
        '202':
          description: The zip is being made; ask again.
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    ArtifactEntry:
      type: object
      required: [name, type]
      properties:
        name: {type: string}
        type: {type: string, enum: [file, folder]}
        url:
          type: string
          description: Its encoding differs between versions, so build paths from `name`.
        files:
          type: array
          items: {$ref: '#/components/schemas/ArtifactEntry'}
          description: Only for a folder.
    ArtifactUpload:
      type: object
      description: Send one of the two parts.
      properties:
        file:
          type: string
          format: binary
          description: Stored at the path.
        zipfile:
          type: string
          format: binary
          description: Unpacked into the path.
