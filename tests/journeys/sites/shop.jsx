// The admin of a shop. Its data provider reads the schema by introspection, and sends its queries with Apollo Client.

import graphQLProvider from "ra-data-graphql-simple";
import {
  Admin,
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
  Show,
  SimpleForm,
  SimpleShowLayout,
  TextField,
  TextInput,
} from "react-admin";
import { createRoot } from "react-dom/client";

const productFilters = [
  <SearchInput key="q" source="q" alwaysOn />,
  <ReferenceInput key="category" source="category_id" reference="Category" alwaysOn>
    <SelectInput label="Category" optionText="name" />
  </ReferenceInput>,
  <NumberInput key="stock" source="stock_lte" label="Stock at most" alwaysOn />,
];

const ProductList = () => (
  <List filters={productFilters}>
    <Datagrid rowClick="edit">
      <TextField source="name" />
      <ReferenceField source="category_id" reference="Category" link={false} />
      <NumberField source="price" />
      <NumberField source="stock" />
    </Datagrid>
  </List>
);

const ProductForm = () => (
  <SimpleForm>
    <TextInput source="name" />
    <ReferenceInput source="category_id" reference="Category">
      <SelectInput label="Category" optionText="name" />
    </ReferenceInput>
    <NumberInput source="price" />
    <NumberInput source="stock" />
  </SimpleForm>
);

const ProductEdit = () => (
  <Edit mutationMode="pessimistic">
    <ProductForm />
  </Edit>
);

const ProductCreate = () => (
  <Create>
    <ProductForm />
  </Create>
);

const CategoryList = () => (
  <List>
    <Datagrid rowClick="show">
      <TextField source="name" />
    </Datagrid>
  </List>
);

const CategoryShow = () => (
  <Show>
    <SimpleShowLayout>
      <TextField source="name" />
      <ReferenceManyField reference="Product" target="category_id" label="Products">
        <Datagrid bulkActionButtons={false}>
          <TextField source="name" />
        </Datagrid>
      </ReferenceManyField>
    </SimpleShowLayout>
  </Show>
);

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <Admin dataProvider={graphQLProvider({ clientOptions: { uri: API } })} disableTelemetry>
    <Resource name="Product" list={ProductList} edit={ProductEdit} create={ProductCreate} />
    <Resource name="Category" list={CategoryList} show={CategoryShow} />
  </Admin>,
);
