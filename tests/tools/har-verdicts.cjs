// Reads one HAR a line, and prints a line for each: the pointers at which har-schema finds fault with it.

const Ajv = require("ajv");
const addFormats = require("ajv-formats");
const { createInterface } = require("node:readline");

const ajv = new Ajv({ strict: false, allErrors: true });
ajv.addMetaSchema(require("ajv/dist/refs/json-schema-draft-06.json"));
addFormats(ajv);
ajv.addSchema(Object.values(require("har-schema")));
const validate = ajv.getSchema("har.json#");

createInterface({ input: process.stdin }).on("line", (line) => {
  validate(JSON.parse(line));
  const pointers = (validate.errors ?? []).map(({ instancePath, params }) =>
    params.missingProperty ? `${instancePath}/${params.missingProperty}` : instancePath,
  );
  console.log(JSON.stringify(pointers));
});
