paths:
  /go/api/config/materials:
    get:
      operationId: list_materials
      tags: [materials]
      summary: List the materials of the pipelines that the caller may view
      description: Before 26.1.0, URLs show their credentials.
      x-effect: read
      x-least-role: user
      responses:
        '200':
          description: The materials.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/MaterialList'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/materials/{fingerprint}/modifications:
    get:
      operationId: list_material_modifications
      tags: [materials]
      summary: List a material's ten newest modifications
      description: For older ones, use `search_material_modifications`.
      x-effect: read
      x-least-role: pipeline-view
      parameters:
        - {name: fingerprint, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The modifications.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/MaterialModificationPage'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/materials/{fingerprint}/modifications/{offset}:
    get:
      operationId: list_material_modifications_from
      tags: [materials]
      summary: List ten of a material's modifications from an offset
      description: >-
        An offset above 9 gives 404, so this cannot reach the second page. Use `search_material_modifications`.
      x-effect: read
      x-least-role: pipeline-view
      parameters:
        - {name: fingerprint, in: path, required: true, schema: {type: string}}
        - {name: offset, in: path, required: true, schema: {type: integer, format: int64}}
      responses:
        '200':
          description: The modifications.
          content:
            application/vnd.go.cd.v2+json:
              schema: {$ref: '#/components/schemas/MaterialModificationPage'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/materials:
    get:
      operationId: list_material_statuses
      tags: [materials]
      summary: List materials with their latest modification and polling errors
      description: Upstream pipelines are not listed.
      x-effect: read
      x-least-role: user
      x-undocumented: true
      responses:
        '200':
          description: The materials.
          headers:
            ETag: {$ref: '#/components/headers/ETag'}
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MaterialStatusList'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/materials/{fingerprint}/modifications:
    get:
      operationId: search_material_modifications
      tags: [materials]
      summary: Page through or search a material's modifications, newest first
      x-effect: read
      x-least-role: pipeline-view
      x-undocumented: true
      x-paging: {style: cursor, items: modifications}
      parameters:
        - {name: fingerprint, in: path, required: true, schema: {type: string}}
        - name: page_size
          in: query
          description: From 10 to 100, and 10 if unset. Any other value gives 400.
          schema: {type: integer, format: int64}
        - name: after
          in: query
          description: Gives older entries. Take it from the `next` link; it is a database id, not a counter.
          schema: {type: integer, format: int64}
        - name: before
          in: query
          description: Gives newer entries. Take it from the `previous` link.
          schema: {type: integer, format: int64}
        - name: pattern
          in: query
          description: Text to look for in revisions, commit messages and user names.
          schema: {type: string}
      responses:
        '200':
          description: One page of modifications.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MaterialCommitPage'}
        default: {$ref: '#/components/responses/Error'}
  /go/api/internal/materials/{fingerprint}/usages:
    get:
      operationId: get_material_usages
      tags: [materials]
      summary: List the pipelines that use a material
      x-effect: read
      x-least-role: user
      x-undocumented: true
      parameters:
        - {name: fingerprint, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The pipelines.
          content:
            application/vnd.go.cd.v1+json:
              schema: {$ref: '#/components/schemas/MaterialUsages'}
        default: {$ref: '#/components/responses/Error'}
components:
  schemas:
    MaterialType:
      type: string
      enum: [git, hg, svn, p4, tfs, dependency, package, plugin]
    MaterialList:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [materials]
          properties:
            materials: {type: array, items: {$ref: '#/components/schemas/ListedMaterial'}}
    ListedMaterial:
      description: A material with the fingerprint that other operations know it by.
      oneOf:
        - {$ref: '#/components/schemas/ListedGitMaterial'}
        - {$ref: '#/components/schemas/ListedHgMaterial'}
        - {$ref: '#/components/schemas/ListedSvnMaterial'}
        - {$ref: '#/components/schemas/ListedP4Material'}
        - {$ref: '#/components/schemas/ListedTfsMaterial'}
        - {$ref: '#/components/schemas/ListedDependencyMaterial'}
        - {$ref: '#/components/schemas/ListedPackageMaterial'}
        - {$ref: '#/components/schemas/ListedPluginMaterial'}
      discriminator:
        propertyName: type
        mapping:
          git: '#/components/schemas/ListedGitMaterial'
          hg: '#/components/schemas/ListedHgMaterial'
          svn: '#/components/schemas/ListedSvnMaterial'
          p4: '#/components/schemas/ListedP4Material'
          tfs: '#/components/schemas/ListedTfsMaterial'
          dependency: '#/components/schemas/ListedDependencyMaterial'
          package: '#/components/schemas/ListedPackageMaterial'
          plugin: '#/components/schemas/ListedPluginMaterial'
    ListedGitMaterial:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [git]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/GitMaterialAttributes'}
    ListedHgMaterial:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [hg]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/HgMaterialAttributes'}
    ListedSvnMaterial:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [svn]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/SvnMaterialAttributes'}
    ListedP4Material:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [p4]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/P4MaterialAttributes'}
    ListedTfsMaterial:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [tfs]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/TfsMaterialAttributes'}
    ListedDependencyMaterial:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [dependency]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/DependencyMaterialAttributes'}
    ListedPackageMaterial:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [package]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/PackageMaterialAttributes'}
    ListedPluginMaterial:
      type: object
      required: [type, fingerprint, attributes]
      properties:
        type: {type: string, enum: [plugin]}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/PluginMaterialAttributes'}
    MaterialDetails:
      type: object
      description: >-
        A material as a report shows it. Which fields are present depends on the report and the material's type.
      properties:
        name: {type: string, nullable: true}
        display_type: {type: string}
        description: {type: string, nullable: true}
        auto_update: {type: boolean}
        url:
          type: string
          nullable: true
          description: Can hold credentials.
        branch: {type: string, nullable: true}
        destination: {type: string, nullable: true}
        filter: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialFilter'}]}
        invert_filter: {type: boolean}
        username: {type: string, nullable: true}
        encrypted_password: {type: string, nullable: true}
        shallow_clone: {type: boolean}
        submodule_folder: {type: string, nullable: true}
        check_externals: {type: boolean}
        port: {type: string, nullable: true}
        use_tickets: {type: boolean}
        view: {type: string, nullable: true}
        domain: {type: string, nullable: true}
        project_path: {type: string, nullable: true}
        pipeline: {type: string}
        stage: {type: string}
        ignore_for_scheduling: {type: boolean}
        ref: {type: string, nullable: true}
        package_name: {type: string, nullable: true}
        package_repo_name: {type: string, nullable: true}
        scm_name: {type: string, nullable: true}
        origin: {$ref: '#/components/schemas/Origin'}
    MaterialModificationPage:
      type: object
      required: [_embedded]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        _embedded:
          type: object
          required: [modifications]
          properties:
            modifications: {type: array, items: {$ref: '#/components/schemas/MaterialModification'}}
            pagination: {$ref: '#/components/schemas/Pagination'}
    MaterialModification:
      type: object
      required: [revision]
      properties:
        id: {type: integer, format: int64}
        revision: {type: string}
        modified_time:
          type: integer
          format: int64
          description: Epoch milliseconds.
        user_name: {type: string}
        email_address: {type: string}
        comment: {type: string}
    Pagination:
      type: object
      required: [offset, page_size, total]
      properties:
        offset: {type: integer, format: int64}
        page_size: {type: integer, format: int64}
        total: {type: integer, format: int64}
    MaterialStatusList:
      type: object
      required: [materials]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        materials: {type: array, items: {$ref: '#/components/schemas/MaterialStatus'}}
    MaterialStatus:
      type: object
      required: [config]
      properties:
        config: {$ref: '#/components/schemas/MaterialSummary'}
        can_trigger_update: {type: boolean}
        material_update_in_progress: {type: boolean}
        material_update_start_time: {type: string, format: date-time}
        modification: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialCommit'}]}
        messages: {type: array, items: {$ref: '#/components/schemas/MaterialMessage'}}
    MaterialSummary:
      type: object
      description: A password in its URL is masked, but only if the URL parses.
      required: [type, fingerprint, attributes]
      properties:
        type: {$ref: '#/components/schemas/MaterialType'}
        fingerprint: {type: string}
        attributes: {$ref: '#/components/schemas/MaterialDetails'}
    MaterialMessage:
      type: object
      required: [level, message]
      properties:
        level: {$ref: '#/components/schemas/HealthLevel'}
        message: {type: string}
        description: {type: string, nullable: true}
    MaterialCommitPage:
      type: object
      description: A page of modifications. `_links` is absent when there is no other page.
      required: [modifications]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        modifications: {type: array, items: {$ref: '#/components/schemas/MaterialCommit'}}
    MaterialCommit:
      type: object
      required: [revision]
      properties:
        revision: {type: string}
        modified_time: {type: string, format: date-time}
        username: {type: string}
        email_address: {type: string}
        comment: {type: string}
    MaterialUsages:
      type: object
      required: [usages]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        usages:
          type: array
          items: {type: string}
          description: Pipeline names.
