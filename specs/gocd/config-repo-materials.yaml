components:
  schemas:
    ConfigRepoMaterial:
      description: Where a config repository lives. It has fewer attributes than the material of a pipeline.
      oneOf:
        - {$ref: '#/components/schemas/ConfigRepoGitMaterial'}
        - {$ref: '#/components/schemas/ConfigRepoHgMaterial'}
        - {$ref: '#/components/schemas/ConfigRepoSvnMaterial'}
        - {$ref: '#/components/schemas/ConfigRepoP4Material'}
        - {$ref: '#/components/schemas/ConfigRepoTfsMaterial'}
      discriminator:
        propertyName: type
        mapping:
          git: '#/components/schemas/ConfigRepoGitMaterial'
          hg: '#/components/schemas/ConfigRepoHgMaterial'
          svn: '#/components/schemas/ConfigRepoSvnMaterial'
          p4: '#/components/schemas/ConfigRepoP4Material'
          tfs: '#/components/schemas/ConfigRepoTfsMaterial'
    ConfigRepoGitMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [git]}
        attributes: {$ref: '#/components/schemas/ConfigRepoGitAttributes'}
    ConfigRepoGitAttributes:
      type: object
      properties:
        url: {type: string}
        branch: {type: string, nullable: true}
        name: {type: string, nullable: true}
        auto_update: {type: boolean}
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never returned. Send this or `encrypted_password`, not both.
        encrypted_password: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ConfigRepoHgMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [hg]}
        attributes: {$ref: '#/components/schemas/ConfigRepoHgAttributes'}
    ConfigRepoHgAttributes:
      type: object
      properties:
        url: {type: string}
        branch: {type: string, nullable: true}
        name: {type: string, nullable: true}
        auto_update: {type: boolean}
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never returned. Send this or `encrypted_password`, not both.
        encrypted_password: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ConfigRepoSvnMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [svn]}
        attributes: {$ref: '#/components/schemas/ConfigRepoSvnAttributes'}
    ConfigRepoSvnAttributes:
      type: object
      properties:
        url: {type: string}
        check_externals: {type: boolean}
        name: {type: string, nullable: true}
        auto_update: {type: boolean}
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never returned. Send this or `encrypted_password`, not both.
        encrypted_password: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ConfigRepoP4Material:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [p4]}
        attributes: {$ref: '#/components/schemas/ConfigRepoP4Attributes'}
    ConfigRepoP4Attributes:
      type: object
      properties:
        port: {type: string}
        use_tickets: {type: boolean}
        view: {type: string, nullable: true}
        name: {type: string, nullable: true}
        auto_update: {type: boolean}
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never returned. Send this or `encrypted_password`, not both.
        encrypted_password: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    ConfigRepoTfsMaterial:
      type: object
      required: [type, attributes]
      properties:
        type: {type: string, enum: [tfs]}
        attributes: {$ref: '#/components/schemas/ConfigRepoTfsAttributes'}
    ConfigRepoTfsAttributes:
      type: object
      properties:
        url: {type: string}
        domain: {type: string, nullable: true}
        project_path: {type: string, nullable: true}
        name: {type: string, nullable: true}
        auto_update: {type: boolean}
        username: {type: string, nullable: true}
        password:
          type: string
          description: Never returned. Send this or `encrypted_password`, not both.
        encrypted_password: {type: string, nullable: true}
        errors: {$ref: '#/components/schemas/FieldErrors'}
