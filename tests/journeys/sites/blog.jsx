// The admin of a blog, laid out as in react-admin's tutorial.

import jsonServerProvider from "ra-data-json-server";
import {
  Admin,
  BooleanField,
  BooleanInput,
  Create,
  Datagrid,
  Edit,
  List,
  NumberField,
  NumberInput,
  ReferenceField,
  ReferenceInput,
  ReferenceManyField,
  Resource,
  SearchInput,
  SelectInput,
  SimpleForm,
  TextField,
  TextInput,
} from "react-admin";
import { createRoot } from "react-dom/client";

const postFilters = [
  <SearchInput key="q" source="q" alwaysOn />,
  <ReferenceInput key="user" source="userId" reference="users" alwaysOn>
    <SelectInput label="Author" optionText="name" />
  </ReferenceInput>,
];

const PostList = () => (
  <List filters={postFilters}>
    <Datagrid rowClick="edit">
      <TextField source="title" />
      <ReferenceField source="userId" reference="users" label="Author" link={false} />
      <NumberField source="views" />
      <BooleanField source="published" />
    </Datagrid>
  </List>
);

const PostForm = () => (
  <SimpleForm>
    <TextInput source="title" />
    <ReferenceInput source="userId" reference="users">
      <SelectInput label="Author" optionText="name" />
    </ReferenceInput>
    <NumberInput source="views" />
    <BooleanInput source="published" />
  </SimpleForm>
);

const PostEdit = () => (
  <Edit>
    <PostForm />
    <ReferenceManyField reference="comments" target="postId">
      <Datagrid bulkActionButtons={false}>
        <TextField source="body" />
      </Datagrid>
    </ReferenceManyField>
  </Edit>
);

const PostCreate = () => (
  <Create redirect="list">
    <PostForm />
  </Create>
);

const CommentList = () => (
  <List>
    <Datagrid>
      <TextField source="body" />
      <ReferenceField source="postId" reference="posts" link={false} />
    </Datagrid>
  </List>
);

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <Admin dataProvider={jsonServerProvider(API)} disableTelemetry>
    <Resource name="posts" list={PostList} edit={PostEdit} create={PostCreate} />
    <Resource name="comments" list={CommentList} />
    <Resource name="users" />
  </Admin>,
);
