/** Text that contains made-up secrets. The values are generated at run time, so that scanners do not report this file. */
import seedrandom from 'seedrandom';

const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Returns `[text, secret]` pairs. `fileForms` must be found in a file, and `promptForms` only need to be redacted. */
export function createSecretForms(seed) {
  const random = seedrandom(String(seed));
  const createToken = (length, alphabet = ALPHANUMERIC) =>
    Array.from({ length }, () => alphabet[Math.floor(random() * alphabet.length)]).join('');
  const token = createToken(32);
  const hex = createToken(32, '0123456789abcdef');
  const password = `${createToken(5)}7!${createToken(5)}`;
  const chosenPassword = ['Maple', 'Harbor', '42'].join('');
  const fill = (secret, templates) => templates.map((template) => [template.replace('§', () => secret), secret]);
  const fileForms = [
    ...fill(password, [
      "PGPASSWORD='§' psql -h db.test",
      'curl -u admin:§ https://api.test/v1',
      '{"user": "app", "password": "§"}',
      'docker login -u ci -p § registry.test',
      'mysql -u root -p§ shop',
      'redis-cli -h cache.test -a §',
      "CREATE USER app WITH PASSWORD '§';",
      'Server=db.test;User Id=sa;Password=§;Encrypt=true',
      '<password>§</password>',
      'mongodb+srv://app:§@cluster.test/shop',
    ]),
    ...fill(chosenPassword, [
      'DB_PASS=§',
      'ENV MYSQL_ROOT_PASSWORD §',
      'smbclient //host/share -U ci%§',
      'smtp_password: §',
      'sshpass -p § ssh deploy@host.test',
      'deploy --password § --yes',
      'machine api.test login ci password §',
      'echo § | docker login -u ci --password-stdin',
    ]),
    ...fill(token, [
      'STRIPE_KEY=§',
      'MAILER_PRIVATE=§',
      'vault login §',
      'git clone https://§@git.test/team/repo.git',
      'Cookie: theme=dark; session=§',
      'curl -H "X-Api-Key: §" api.test',
      'Authorization: Basic §',
      'const clientSecret = "§";',
      '//registry.test/:_authToken=§',
      'https://api.test/v1/items?access_token=§&page=2',
      'vercel deploy --token §',
      'https://chat.test/api/webhooks/1234567890/§',
      'my api key is §',
    ]),
    ...fill(hex, ['export DD_API_KEY=§', 'SECRET_KEY_BASE: §', 'os.environ["AUTH_TOKEN"] = "§"']),
  ];
  const promptForms = [
    ...fill(chosenPassword, ['the password for staging is §', 'log in with admin / § and check the page']),
    ...fill(token, ['here is the token for the staging server: §', 'use this key\n§']),
    ...fill('marigold', ['PGPASSWORD=§ psql', '"password": "§"']),
  ];
  return { fileForms, promptForms };
}
