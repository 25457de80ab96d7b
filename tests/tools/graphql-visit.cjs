// Prints a HAR of random operations on a schema with many shapes, as graphql-js answers them.
//
//     node graphql-visit.cjs SEED COUNT SHARE_OF_SELECTIONS_WITH_TYPENAME

const graphql = require("graphql");

const schema = graphql.buildSchema(`
  schema { query: Root mutation: Changes }
  directive @cached(seconds: Int) on QUERY | FIELD | FRAGMENT_SPREAD
  scalar Date
  scalar Anything
  enum Genre { SF CRIME POETRY }
  enum order_by { asc desc }
  input Range { from: Date to: Date }
  input Filter { and: [Filter!] genre: Genre genres: [Genre!] title: String range: Range extra: Anything }
  input BookInput { title: String! price: Float tags: [[String]!] authorId: ID }
  interface Node { id: ID! }
  interface Named { name: String }
  union Hit = Book | Author | Shelf
  type Book implements Node & Named { id: ID! name: String genre: Genre price: Float size: Int owner: Author meta: Anything }
  type Author implements Node & Named { id: ID! name: String born: Date books(first: Int! = 2, filter: Filter): BookConnection }
  type Shelf implements Node { id: ID! size: Int owner: Named rows: [[Book!]] contents(order: order_by): [Hit!]! }
  type BookConnection { edges: [BookEdge] totalCount: Int pageInfo: PageInfo }
  type BookEdge { cursor: String node: Book }
  type PageInfo { hasNextPage: Boolean endCursor: String }
  type Saved { book: Book query: Root }
  type Root {
    node(id: ID!): Node
    named(ids: [ID!]!): [Named]
    search(text: String, minimum: Float): [Hit]
    book(id: ID!): Book
    books(first: Int, after: String, filter: Filter, order: [order_by!]): BookConnection
    shelf: Shelf
  }
  type Changes { save(input: BookInput!): Saved remove(id: ID!): Boolean }
`);

const [seed, count, typenameShare] = process.argv.slice(2).map(Number);
let state = seed;
function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return state / 2 ** 32;
}
const chance = (share) => random() < share;
const pick = (items) => items[Math.floor(random() * items.length)];
const several = (make) => Array.from({ length: pick([0, 1, 2, 2]) }, make);

const SCALARS = {
  ID: ["7", "Qm9vazo3"],
  String: ["Dune", "OPEN"],
  Int: [1, 20],
  Float: [2, 2.5],
  Boolean: [true, false],
  Date: ["2026-01-05"],
  Anything: [{ a: 1 }, "text", [1, 2]],
};
const leafValue = (type) => (graphql.isEnumType(type) ? pick(type.getValues()).name : pick(SCALARS[type.name]));
const isGiven = (input, depth) => graphql.isRequiredArgument(input) || chance(0.5 / depth);
const givenFields = (type, depth) => Object.values(type.getFields()).filter((field) => isGiven(field, depth));

function inputValue(wrapped, depth) {
  const type = graphql.getNullableType(wrapped);
  if (type === wrapped && chance(0.1)) return null;
  if (graphql.isListType(type)) return several(() => inputValue(type.ofType, depth + 1));
  if (graphql.isLeafType(type)) return leafValue(type);
  return Object.fromEntries(givenFields(type, depth).map(({ name, type }) => [name, inputValue(type, depth + 1)]));
}

class Operation {
  definitions = [];
  variables = {};
  fragments = [];
  aliasCount = 0;

  variable(type) {
    const name = `v${this.definitions.length}`;
    const declared = graphql.isNonNullType(type) || chance(0.6) ? type : new graphql.GraphQLNonNull(type);
    this.definitions.push(`$${name}: ${declared}`);
    this.variables[name] = inputValue(declared, 1);
    return `$${name}`;
  }

  literal(wrapped, depth) {
    const type = graphql.getNullableType(wrapped);
    if (chance(0.35)) return this.variable(wrapped);
    if (type === wrapped && chance(0.1)) return "null";
    if (graphql.isListType(type)) return `[${several(() => this.literal(type.ofType, depth + 1))}]`;
    if (graphql.isInputObjectType(type)) return `{${this.pairs(givenFields(type, depth), depth + 1)}}`;
    if (graphql.isEnumType(type)) return leafValue(type);
    return type.name === "Anything" ? "{a: [1]}" : JSON.stringify(leafValue(type));
  }

  pairs(inputs, depth) {
    return inputs.map(({ name, type }) => `${name}: ${this.literal(type, depth)}`);
  }

  field({ name, args, type }, depth) {
    const pairs = this.pairs(args.filter((argument) => isGiven(argument, 1)), 1);
    const alias = args.length > 0 || chance(0.1) ? `a${this.aliasCount++}: ` : "";
    const directive = chance(0.05) ? `@include(if: ${this.variable(new graphql.GraphQLNonNull(graphql.GraphQLBoolean))})` : "";
    const inner = graphql.getNamedType(type);
    const selection = graphql.isLeafType(inner) ? "" : this.selection(inner, depth + 1);
    return `${alias}${name}${pairs.length > 0 ? `(${pairs})` : ""} ${directive} ${selection}`;
  }

  fragment(outer, depth) {
    const composites = Object.values(schema.getTypeMap()).filter(graphql.isCompositeType);
    const type = pick(composites.filter((other) => graphql.doTypesOverlap(schema, outer, other)));
    const selection = this.selection(type, depth + 1);
    if (chance(0.5)) return `... on ${type} ${selection}`;
    const name = `F${this.fragments.length}`;
    this.fragments.push(`fragment ${name} on ${type} ${selection}`);
    return `...${name} ${chance(0.1) ? "@cached(seconds: 5)" : ""}`;
  }

  selection(type, depth) {
    const fields = graphql.isUnionType(type) ? [] : Object.values(type.getFields());
    const isLeaf = (field) => graphql.isLeafType(graphql.getNamedType(field.type));
    const items = fields.filter((field) => chance(isLeaf(field) ? 0.5 : 0.5 - depth / 10)).map((field) => this.field(field, depth));
    const fragmentShare = graphql.isAbstractType(type) ? 0.7 : 0.2;
    while (depth < 5 && items.length < 5 && chance(fragmentShare)) items.push(this.fragment(type, depth));
    if (items.length === 0 || chance(typenameShare)) items.push("__typename");
    return `{ ${items.join(" ")} }`;
  }
}

function result(wrapped) {
  const type = graphql.getNullableType(wrapped);
  if (type === wrapped && chance(0.15)) return null;
  if (graphql.isListType(type)) return several(() => result(type.ofType));
  if (graphql.isAbstractType(type)) return { __typename: pick(schema.getPossibleTypes(type)).name };
  return graphql.isLeafType(type) ? leafValue(type) : {};
}

const entries = [];
while (entries.length < count) {
  const operation = new Operation();
  const kind = chance(0.2) ? "mutation" : "query";
  const selection = operation.selection(schema.getRootType(kind), 1);
  const { definitions, fragments, variables } = operation;
  const query = `${kind} ${definitions.length > 0 ? `(${definitions})` : ""} ${selection}\n${fragments.join("\n")}`;
  const document = graphql.parse(query);
  // Chance also writes fields that conflict, which no client would send.
  if (graphql.validate(schema, document).length > 0) continue;
  const fieldResolver = (_object, _arguments, _context, { returnType }) => result(returnType);
  const reply = graphql.executeSync({ schema, document, variableValues: variables, fieldResolver });
  const postData = { mimeType: "application/json", text: JSON.stringify({ query, variables }) };
  entries.push({
    request: { method: "POST", url: "https://shop.example/graphql", headers: [], postData },
    response: { status: 200, headers: [], content: { mimeType: "application/json", text: JSON.stringify(reply) } },
  });
}
console.log(JSON.stringify({ log: { version: "1.2", entries } }));
