openapi: 3.0.3
info: {title: Pets, version: 1.0}
servers:
  - url: https://{region}.pets.example/v1
    variables: {region: {default: eu}}
paths:
  /pets:
    get:
      operationId: listPets
      summary: List pets
      description: The newest come first, naïvely.
      parameters:
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: "page[size]", in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
        - {name: filter, in: query, style: deepObject, schema: {type: object, additionalProperties: {type: string}}}
        - {name: since, in: query, schema: {type: string, enum: [2024-01-01, 1.0, no]}}
        - {name: X-Shop, in: header, schema: {type: string}}
        - {name: X-Api-Key, in: header, required: true, schema: {type: string}}
        - {name: Host, in: header, schema: {type: string}}
      responses:
        200:
          description: The pets.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Pet"}}}}
    post:
      operationId: createPet
      requestBody:
        required: true
        content:
          application/xml: {}
          application/json: {schema: {$ref: "#/components/schemas/Pet"}}
      responses:
        201: &pet
          description: The pet.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
  /pets/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: getPet
      responses: {200: *pet}
    put:
      operationId: renamePet
      requestBody:
        content:
          application/json:
            schema:
              required: [name]
              properties: {name: {type: string}, "@reason": {type: string, nullable: true}}
      responses: {204: {description: Done.}}
    delete:
      responses: {204: {description: Done.}}
  /pets/{name}/photo:
    get:
      operationId: getPhoto
      responses:
        200: {description: A photo., content: {image/png: {schema: {type: string, format: binary}}}}
    put:
      operationId: setPhoto
      requestBody: {content: {image/png: {}}}
  /visits:
    post:
      operationId: bookVisit
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              properties: {days: {type: array, items: {type: integer}}, note: {type: string}}
            encoding: {days: {style: pipeDelimited}}
  /payments:
    post:
      operationId: pay
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: x-api-key}
  schemas:
    Named:
      type: object
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, minLength: 1, required: true}
    Pet:
      allOf:
        - $ref: "#/components/schemas/Named"
        - properties:
            chip: {type: integer, maximum: 9007199254740993123}
            young: {type: array, items: {$ref: "#/components/schemas/Pet"}}
    Payment:
      discriminator: {propertyName: kind}
      required: [kind]
      properties: {kind: {type: string}}
      oneOf: [{$ref: "#/components/schemas/Card"}, {$ref: "#/components/schemas/Transfer"}]
    Card:
      allOf:
        - $ref: "#/components/schemas/Payment"
        - {required: [number], properties: {number: {type: string}}}
    Transfer:
      allOf:
        - $ref: "#/components/schemas/Payment"
        - {required: [iban], properties: {iban: {type: string}}}
