components:
  schemas:
    Material:
      description: Something whose changes trigger a pipeline.
      oneOf:
        - {$ref: '#/components/schemas/GitMaterial'}
        - {$ref: '#/components/schemas/HgMaterial'}
        - {$ref: '#/components/schemas/SvnMaterial'}
        - {$ref: '#/components/schemas/P4Material'}
        - {$ref: '#/components/schemas/TfsMaterial'}
        - {$ref: '#/components/schemas/DependencyMaterial'}
        - {$ref: '#/components/schemas/PackageMaterial'}
        - {$ref: '#/components/schemas/PluginMaterial'}
      discriminator:
        propertyName: type
        mapping:
          git: '#/components/schemas/GitMaterial'
          hg: '#/components/schemas/HgMaterial'
          svn: '#/components/schemas/SvnMaterial'
          p4: '#/components/schemas/P4Material'
          tfs: '#/components/schemas/TfsMaterial'
          dependency: '#/components/schemas/DependencyMaterial'
          package: '#/components/schemas/PackageMaterial'
          plugin: '#/components/schemas/PluginMaterial'
    GitMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [git]}
        attributes: {$ref: '#/components/schemas/GitMaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    GitMaterialAttributes:
      type: object
      required: [url]
      properties:
        url:
          type: string
          description: Can hold credentials, or from 26.1.0 the mask `******` in their place. Never write the mask back.
        branch:
          type: string
          nullable: true
          description: Becomes `master` if blank.
        shallow_clone: {type: boolean}
        submodule_folder:
          type: string
          nullable: true
          description: Not saved.
        name: {type: string, nullable: true}
        destination: {type: string, nullable: true}
        filter: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialFilter'}]}
        invert_filter: {type: boolean}
        auto_update:
          type: boolean
          description: True if unset.
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never sent back. Give this or `encrypted_password`.
        encrypted_password: {type: string, nullable: true}
    HgMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [hg]}
        attributes: {$ref: '#/components/schemas/HgMaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    HgMaterialAttributes:
      type: object
      required: [url]
      properties:
        url:
          type: string
          description: Can hold credentials, or from 26.1.0 the mask `******` in their place. Never write the mask back.
        branch: {type: string, nullable: true}
        name: {type: string, nullable: true}
        destination: {type: string, nullable: true}
        filter: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialFilter'}]}
        invert_filter: {type: boolean}
        auto_update:
          type: boolean
          description: True if unset.
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never sent back. Give this or `encrypted_password`.
        encrypted_password: {type: string, nullable: true}
    SvnMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [svn]}
        attributes: {$ref: '#/components/schemas/SvnMaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    SvnMaterialAttributes:
      type: object
      required: [url]
      properties:
        url:
          type: string
          description: Can hold credentials, or from 26.1.0 the mask `******` in their place. Never write the mask back.
        check_externals: {type: boolean}
        name: {type: string, nullable: true}
        destination: {type: string, nullable: true}
        filter: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialFilter'}]}
        invert_filter: {type: boolean}
        auto_update:
          type: boolean
          description: True if unset.
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never sent back. Give this or `encrypted_password`.
        encrypted_password: {type: string, nullable: true}
    P4Material:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [p4]}
        attributes: {$ref: '#/components/schemas/P4MaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    P4MaterialAttributes:
      type: object
      required: [port, view]
      properties:
        port:
          type: string
          description: The server's host and port.
        use_tickets: {type: boolean}
        view: {type: string}
        name: {type: string, nullable: true}
        destination: {type: string, nullable: true}
        filter: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialFilter'}]}
        invert_filter: {type: boolean}
        auto_update:
          type: boolean
          description: True if unset.
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never sent back. Give this or `encrypted_password`.
        encrypted_password: {type: string, nullable: true}
    TfsMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [tfs]}
        attributes: {$ref: '#/components/schemas/TfsMaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    TfsMaterialAttributes:
      type: object
      required: [url, project_path]
      properties:
        url:
          type: string
          description: Can hold credentials, or from 26.1.0 the mask `******` in their place. Never write the mask back.
        domain: {type: string, nullable: true}
        project_path: {type: string}
        name: {type: string, nullable: true}
        destination: {type: string, nullable: true}
        filter: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialFilter'}]}
        invert_filter: {type: boolean}
        auto_update:
          type: boolean
          description: True if unset.
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never sent back. Give this or `encrypted_password`.
        encrypted_password: {type: string, nullable: true}
    DependencyMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [dependency]}
        attributes: {$ref: '#/components/schemas/DependencyMaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    DependencyMaterialAttributes:
      type: object
      required: [pipeline, stage]
      properties:
        pipeline: {type: string}
        stage: {type: string}
        name: {type: string, nullable: true}
        auto_update:
          type: boolean
          description: Always true.
        ignore_for_scheduling: {type: boolean}
    PackageMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [package]}
        attributes: {$ref: '#/components/schemas/PackageMaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PackageMaterialAttributes:
      type: object
      required: [ref]
      properties:
        ref:
          type: string
          description: The package's id.
    PluginMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [plugin]}
        attributes: {$ref: '#/components/schemas/PluginMaterialAttributes'}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PluginMaterialAttributes:
      type: object
      required: [ref]
      properties:
        ref:
          type: string
          description: The pluggable SCM's id.
        destination: {type: string, nullable: true}
        filter: {nullable: true, allOf: [{$ref: '#/components/schemas/MaterialFilter'}]}
        invert_filter: {type: boolean}
    MaterialFilter:
      type: object
      properties:
        ignore:
          type: array
          items: {type: string}
          description: Patterns of files whose changes trigger nothing; with `invert_filter`, the only ones that do.
