// The gRPC service of books.proto, for its server and its client.

import { repository } from "../support.mjs";
import { library } from "./programs.mjs";

export const grpc = library("@grpc/grpc-js");

const definition = library("@grpc/proto-loader").loadSync(repository("tests/wire/books.proto"));

export const { Books } = grpc.loadPackageDefinition(definition).shop;
