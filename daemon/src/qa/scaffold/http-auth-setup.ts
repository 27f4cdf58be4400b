// Gets one role's headers. Fit it to your API. They are then cached, encrypted.

import type { HttpLogin } from "@xchecker/qa";

const logIn: HttpLogin = async ({ request, baseURL, user, password }) => {
  const response = await request.post(`${baseURL}/login`, { data: { user, password }, failOnStatusCode: true });
  const { token } = await response.json();
  return { headers: { Authorization: `Bearer ${token}` } };
};

export default logIn;
