/** Yields every page of a listing. `fetchPage` gets the page token, which is empty for the first page. */
export async function* pages<Page extends { readonly next_page_token: string }>(
  fetchPage: (page_token: string) => Promise<Page>,
): AsyncGenerator<Page> {
  let token = "";
  do {
    const page = await fetchPage(token);
    yield page;
    token = page.next_page_token;
  } while (token !== "");
}
