// Creates, lists and pages with Apollo Client, against a stand-in for `fixtures/apps/graphene-django`.
//
//     node check-apollo.mjs http://127.0.0.1:8080

import assert from "node:assert/strict";
import { ApolloClient, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { relayStylePagination } from "@apollo/client/utilities";

const client = new ApolloClient({
  link: new HttpLink({ uri: `${process.argv[2]}/graphql` }),
  cache: new InMemoryCache({ typePolicies: { Query: { fields: { tickets: relayStylePagination() } } } }),
});

// No recording has either document.
const LIST = gql`
  query Queue($after: String) {
    tickets(first: 4, after: $after) {
      total: totalCount
      edges { cursor node { id subject assignee { id name } } }
      pageInfo { hasNextPage endCursor }
    }
  }
`;
const CREATE = gql`
  mutation Open($input: CreateTicketInput!) {
    createTicket(input: $input) { ticket { id subject assignee { id name } } }
  }
`;

/** Every ticket, as the cache has put the pages together. */
async function allTickets() {
  await client.clearStore();
  let { tickets } = (await client.query({ query: LIST })).data;
  while (tickets.pageInfo.hasNextPage) {
    const variables = { after: tickets.pageInfo.endCursor };
    await client.query({ query: LIST, variables, fetchPolicy: "network-only" });
    const count = tickets.edges.length;
    tickets = client.readQuery({ query: LIST }).tickets;
    assert.ok(tickets.edges.length > count, "a page added nothing");
  }
  const nodes = tickets.edges.map((edge) => edge.node);
  assert.equal(new Set(nodes.map((node) => node.id)).size, tickets.total);
  return nodes;
}

const before = await allTickets();
assert.ok(before.length > 8, "there are three pages or more");

const { assignee } = before.find((ticket) => ticket.assignee);
const input = { subject: "The lift is stuck", description: "Second floor.", priority: 1, assigneeId: assignee.id };
const created = (await client.mutate({ mutation: CREATE, variables: { input } })).data.createTicket.ticket;
assert.equal(created.subject, input.subject);
assert.deepEqual(created.assignee, assignee);

const after = await allTickets();
assert.deepEqual(
  after.filter((ticket) => !before.some((old) => old.id === ticket.id)),
  [created],
);
assert.equal(after.length, before.length + 1);
