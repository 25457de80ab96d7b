// Validates the schema on standard input with graphql-js, and against it each operation of the HARs
// that the arguments name. Prints how many operations there were, and fails at the first invalid one.

const { readFileSync } = require("node:fs");
const { gunzipSync } = require("node:zlib");
const { assertValidSchema, buildSchema, getVariableValues, parse, validate } = require("graphql");

const schema = buildSchema(readFileSync(0, "utf8"));
assertValidSchema(schema);

let count = 0;
for (const path of process.argv.slice(2)) {
  const bytes = readFileSync(path);
  const har = JSON.parse(path.endsWith(".gz") ? gunzipSync(bytes) : bytes);
  for (const { request, response } of har.log.entries) {
    const { query, variables } = JSON.parse(request.postData.text);
    const document = parse(query);
    const errors = [...validate(schema, document)];
    // The values of its variables must fit too, if the real server took them.
    if (JSON.parse(response.content.text).data) {
      const { variableDefinitions } = document.definitions.find(({ kind }) => kind === "OperationDefinition");
      errors.push(...(getVariableValues(schema, variableDefinitions, variables ?? {}).errors ?? []));
    }
    if (errors.length > 0) throw new Error(`${errors.join("\n")}\n${query}`);
    count += 1;
  }
}
console.log(count);
