components:
  schemas:
    Grantees:
      type: object
      description: The users and roles that hold one permission.
      properties:
        users: {type: array, items: {type: string}}
        roles: {type: array, items: {type: string}}
        errors: {$ref: '#/components/schemas/FieldErrors'}
    NameChanges:
      type: object
      description: Names to add to a list and to remove from it.
      properties:
        add: {type: array, items: {type: string}}
        remove: {type: array, items: {type: string}}
    ReferenceRule:
      type: object
      description: Allows or denies a reference between entities. The first rule that matches decides.
      required: [directive]
      properties:
        directive: {type: string, enum: [allow, deny]}
        action:
          type: string
          description: '`refer` or `*`.'
        type:
          type: string
          description: A kind of entity, such as `pipeline_group` or `environment`, or `*`.
        resource:
          type: string
          description: A name, in which `*` and `?` are wildcards.
        errors: {$ref: '#/components/schemas/FieldErrors'}
    PluginMetadata:
      type: object
      description: Names the plugin that serves an entity.
      required: [id]
      properties:
        id: {type: string}
        version: {type: string, nullable: true}
    PipelineUsageList:
      type: object
      required: [usages]
      properties:
        _links: {$ref: '#/components/schemas/Links'}
        usages: {type: array, items: {$ref: '#/components/schemas/PipelineUsage'}}
    PipelineUsage:
      type: object
      required: [group, pipeline]
      properties:
        group: {type: string}
        pipeline: {type: string}
