// react-admin over json-server: a blog's posts, with their authors and comments.

import { click, load, shows } from "../browser.mjs";
import * as admin from "../react-admin.mjs";

const SITE = "http://127.0.0.1:23410";
const API = "http://127.0.0.1:23411";

export const origins = [SITE, API];

const AUTHORS = ["Ada Brandt", "Omar Lind", "Mei Okafor", "Jon Petrov"];

/** The title, the author and the views. */
const POSTS = [
  ["Harbour lights", 1, 310],
  ["A winter garden", 2, 45],
  ["Notes on bread", 3, 872],
  ["The river path", 1, 128],
  ["Mending a kite", 4, 9],
  ["Garden tools", 3, 560],
  ["Night trains", 2, 233],
  ["Old maps", 1, 701],
  ["Bread and salt", 4, 87],
  ["Up the river", 2, 415],
  ["Quiet streets", 3, 64],
  ["Winter birds", 1, 990],
  ["Paper boats", 4, 152],
  ["Island ferries", 2, 377],
  ["Stone walls", 3, 21],
  ["Late apples", 1, 648],
  ["River stones", 3, 199],
  ["City foxes", 2, 503],
];

/** The post and the text. */
const COMMENTS = [
  [3, "Mine never rises"],
  [3, "Try rye"],
  [7, "I took that one"],
  [8, "Where is the second from?"],
  [8, "Lovely colours"],
  [12, "We have those too"],
  [5, "It flew!"],
];

export async function prepare(backend) {
  const users = AUTHORS.map((name, index) => ({ id: index + 1, name }));
  const posts = POSTS.map(([title, userId, views], index) => {
    return { id: index + 1, title, userId, views, published: index % 3 !== 1 };
  });
  const comments = COMMENTS.map(([postId, body], index) => ({ id: index + 1, postId, body }));
  backend.write("db.json", JSON.stringify({ users, posts, comments }));
  await admin.buildSite(backend, "blog", API);
}

export async function start(backend) {
  await backend.start(API, ["json-server", "db.json", "--host", "127.0.0.1", "--port", new URL(API).port]);
  await admin.serveSite(backend, SITE);
}

export async function visit(page) {
  await load(page, SITE);
  await click(page, "button", "Go to next page");
  await click(page, "menuitem", "Comments");
  await click(page, "menuitem", "Posts");
  await admin.sortBy(page, "views");
  await admin.search(page, "garden");
  await admin.search(page, "");
  await admin.choose(page, "Author", "Mei Okafor");

  await admin.openRow(page, "Notes on bread");
  await admin.type(page, "Title", "Notes on sourdough");
  await click(page, "button", "Save");
  await admin.notice(page, "Element updated");

  await click(page, "link", "Create");
  await admin.type(page, "Title", "Spring tides");
  await admin.choose(page, "Author", "Mei Okafor");
  await admin.type(page, "Views", "12");
  await click(page, "button", "Save");
  await admin.notice(page, "Element created");

  await admin.openRow(page, "Stone walls");
  await click(page, "button", "Delete");
  await admin.notice(page, "Element deleted");
}

/** Opens the posts with no filter or order left from an earlier step. */
async function openPosts(page) {
  await load(page, `${SITE}/#/posts?sort=id&order=ASC&page=1&perPage=10&filter={}`);
}

const titles = (page) => () => admin.column(page, "title");

export const steps = {
  async "lists the posts with their authors"(page) {
    await load(page, SITE);
    await shows(() => admin.range(page), "1-10 of 18");
    await shows(async () => (await admin.column(page, "userId")).slice(0, 3), AUTHORS.slice(0, 3));
  },

  async "pages by five"(page) {
    await openPosts(page);
    await admin.choose(page, "Rows per page", "5");
    await click(page, "button", "Go to page 4");
    await shows(titles(page), ["Late apples", "River stones", "City foxes"]);
    await shows(() => admin.range(page), "16-18 of 18");
  },

  async "sorts by title, backwards"(page) {
    await openPosts(page);
    await admin.sortBy(page, "title");
    await admin.sortBy(page, "title");
    await shows(async () => (await titles(page)()).slice(0, 3), ["Winter birds", "Up the river", "The river path"]);
  },

  async "searches for another word"(page) {
    await openPosts(page);
    await admin.search(page, "river");
    await shows(titles(page), ["The river path", "Up the river", "River stones"]);
  },

  async "filters by another author, and searches in that"(page) {
    await openPosts(page);
    await admin.choose(page, "Author", "Jon Petrov");
    await shows(titles(page), ["Mending a kite", "Bread and salt", "Paper boats"]);
    await admin.search(page, "bread");
    await shows(titles(page), ["Bread and salt"]);
  },

  async "opens another post with its comments"(page) {
    await load(page, `${SITE}/#/posts/8`);
    await shows(() => page.getByLabel("Title").inputValue(), "Old maps");
    await shows(() => admin.column(page, "body"), ["Lovely colours", "Where is the second from?"]);
  },

  async "creates a post"(page) {
    await load(page, `${SITE}/#/posts/create`);
    await admin.type(page, "Title", "Autumn markets");
    await admin.choose(page, "Author", "Jon Petrov");
    await admin.type(page, "Views", "999");
    await page.getByLabel("Published").check();
    await click(page, "button", "Save");
    await admin.notice(page, "Element created");
    await openPosts(page);
    await click(page, "button", "Go to next page");
    await shows(() => admin.range(page), "11-19 of 19");
    await shows(async () => (await titles(page)()).at(-1), "Autumn markets");
  },

  async "gives a post another author and more views"(page) {
    await openPosts(page);
    await admin.openRow(page, "Night trains");
    await admin.choose(page, "Author", "Jon Petrov");
    await admin.type(page, "Views", "240");
    await click(page, "button", "Save");
    await admin.notice(page, "Element updated");
    await openPosts(page);
    await admin.choose(page, "Author", "Jon Petrov");
    await shows(() => admin.column(page, "views"), ["9", "240", "87", "152", "999"]);
  },

  async "renames the new post"(page) {
    await openPosts(page);
    await admin.search(page, "autumn");
    await admin.openRow(page, "Autumn markets");
    await admin.type(page, "Title", "Autumn fairs");
    await click(page, "button", "Save");
    await admin.notice(page, "Element updated");
    await openPosts(page);
    await admin.sortBy(page, "views");
    await admin.sortBy(page, "views");
    await shows(async () => (await titles(page)()).slice(0, 2), ["Autumn fairs", "Winter birds"]);
  },

  async "deletes two posts at once"(page) {
    await openPosts(page);
    await admin.selectRow(page, "Harbour lights");
    await admin.selectRow(page, "Garden tools");
    await click(page, "button", "Delete");
    await admin.notice(page, "2 elements deleted");
    await openPosts(page);
    await shows(() => admin.range(page), "1-10 of 17");
    await admin.search(page, "garden");
    await shows(titles(page), ["A winter garden"]);
  },

  async "says that a deleted post is gone"(page) {
    await page.goto("about:blank");
    await page.goto(`${SITE}/#/posts/6`);
    await page.getByText("Element does not exist").waitFor();
    await shows(() => admin.range(page), "1-1 of 1");
  },
};
