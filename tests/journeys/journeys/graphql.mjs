// react-admin's GraphQL provider, on Apollo Client, over json-graphql-server: a shop's products and their categories.

import { click, load, shows } from "../browser.mjs";
import * as admin from "../react-admin.mjs";

const SITE = "http://127.0.0.1:23420";
const API = "http://127.0.0.1:23421";

export const origins = [SITE, API];

const CATEGORIES = ["Kitchen", "Garden", "Office", "Toys"];

/** The name, the category, the price and the stock. */
const PRODUCTS = [
  ["Steel kettle", 1, 34.5, 12],
  ["Oak trowel", 2, 11.25, 40],
  ["Desk lamp", 3, 27.9, 3],
  ["Paper kite", 4, 8.5, 25],
  ["Bread knife", 1, 19.75, 0],
  ["Steel rake", 2, 22.4, 7],
  ["Paper tray", 3, 6.2, 58],
  ["Wooden train", 4, 41.5, 9],
  ["Salt mill", 1, 14.8, 31],
  ["Garden lamp", 2, 38.6, 2],
  ["Ink pen", 3, 4.95, 74],
  ["Spinning top", 4, 3.5, 18],
  ["Wooden spoon", 1, 2.75, 66],
  ["Seed box", 2, 9.1, 14],
  ["Steel ruler", 3, 5.4, 5],
  ["Glass marbles", 4, 7.3, 47],
  ["Tea pot", 1, 24.2, 21],
];

export async function prepare(backend) {
  const categories = CATEGORIES.map((name, index) => ({ id: index + 1, name }));
  const products = PRODUCTS.map(([name, category_id, price, stock], index) => {
    return { id: index + 1, name, category_id, price, stock };
  });
  backend.write("db.json", JSON.stringify({ categories, products }));
  await admin.buildSite(backend, "shop", `${API}/`);
}

export async function start(backend) {
  const command = ["json-graphql-server", "db.json", "--host", "127.0.0.1", "--port", new URL(API).port];
  await backend.start(`${API}/?query={__typename}`, command);
  await admin.serveSite(backend, SITE);
}

export async function visit(page) {
  await load(page, SITE);
  await click(page, "button", "Go to next page");
  await click(page, "menuitem", "Categories");
  await admin.openRow(page, "Garden");
  await click(page, "menuitem", "Products");
  await admin.sortBy(page, "price");
  await admin.search(page, "lamp");
  await admin.search(page, "");
  await admin.choose(page, "Category", "Kitchen");

  await admin.openRow(page, "Salt mill");
  await admin.type(page, "Price", "15.5");
  await click(page, "button", "Save");
  await admin.notice(page, "Element updated");

  await click(page, "link", "Create");
  await admin.type(page, "Name", "Egg timer");
  await admin.choose(page, "Category", "Kitchen");
  await admin.type(page, "Price", "6.5");
  await admin.type(page, "Stock", "10");
  await click(page, "button", "Save");
  await admin.notice(page, "Element created");

  await click(page, "menuitem", "Products");
  await admin.openRow(page, "Bread knife");
  await click(page, "button", "Delete");
  await click(page, "button", "Confirm");
  await admin.notice(page, "Element deleted");
}

/** Opens the products with no filter or order left from an earlier step. */
async function openProducts(page) {
  await load(page, `${SITE}/#/Product?sort=id&order=ASC&page=1&perPage=10&filter={}`);
}

const names = (page) => () => admin.column(page, "name");

export const steps = {
  async "lists the products with their categories"(page) {
    await load(page, SITE);
    await shows(() => admin.range(page), "1-10 of 17");
    await shows(async () => (await admin.column(page, "category_id")).slice(0, 4), CATEGORIES);
  },

  async "pages by five"(page) {
    await openProducts(page);
    await admin.choose(page, "Rows per page", "5");
    await click(page, "button", "Go to page 4");
    await shows(names(page), ["Glass marbles", "Tea pot"]);
    await shows(() => admin.range(page), "16-17 of 17");
  },

  async "sorts by stock, backwards"(page) {
    await openProducts(page);
    await admin.sortBy(page, "stock");
    await admin.sortBy(page, "stock");
    await shows(async () => (await names(page)()).slice(0, 3), ["Ink pen", "Wooden spoon", "Paper tray"]);
  },

  async "searches for another word"(page) {
    await openProducts(page);
    await admin.search(page, "steel");
    await shows(names(page), ["Steel kettle", "Steel rake", "Steel ruler"]);
  },

  async "filters by another category"(page) {
    await openProducts(page);
    await admin.choose(page, "Category", "Toys");
    await shows(names(page), ["Paper kite", "Wooden train", "Spinning top", "Glass marbles"]);
  },

  async "filters by stock, which the visit never did"(page) {
    await openProducts(page);
    await admin.type(page, "Stock at most", "5");
    await shows(names(page), ["Desk lamp", "Bread knife", "Garden lamp", "Steel ruler"]);
  },

  async "opens another category with its products"(page) {
    await load(page, `${SITE}/#/Category`);
    await admin.openRow(page, "Office");
    await shows(names(page), ["Steel ruler", "Ink pen", "Paper tray", "Desk lamp"]);
  },

  async "creates a product"(page) {
    await load(page, `${SITE}/#/Product/create`);
    await admin.type(page, "Name", "Rubber duck");
    await admin.choose(page, "Category", "Toys");
    await admin.type(page, "Price", "2.25");
    await admin.type(page, "Stock", "90");
    await click(page, "button", "Save");
    await admin.notice(page, "Element created");
    await openProducts(page);
    await admin.sortBy(page, "price");
    await shows(() => admin.range(page), "1-10 of 18");
    await shows(async () => (await names(page)()).slice(0, 2), ["Rubber duck", "Wooden spoon"]);
  },

  async "renames a product and moves it to another category"(page) {
    await openProducts(page);
    await admin.openRow(page, "Garden lamp");
    await admin.type(page, "Name", "Floor lamp");
    await admin.choose(page, "Category", "Office");
    await click(page, "button", "Save");
    await admin.notice(page, "Element updated");
    await openProducts(page);
    await admin.choose(page, "Category", "Office");
    await shows(names(page), ["Desk lamp", "Paper tray", "Floor lamp", "Ink pen", "Steel ruler"]);
  },

  async "deletes two products at once"(page) {
    await openProducts(page);
    await admin.selectRow(page, "Steel kettle");
    await admin.selectRow(page, "Steel rake");
    await click(page, "button", "Delete");
    await admin.notice(page, "2 elements deleted");
    await openProducts(page);
    await shows(() => admin.range(page), "1-10 of 16");
    await admin.search(page, "steel");
    await shows(names(page), ["Steel ruler"]);
  },
};
