#!/usr/bin/env bash
# Request Tracker from Debian, with SQLite. Its packages are system-wide, so INSTALL_DIR stays empty.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

if [[ $(dpkg-query -W -f '${Version}' request-tracker5 2>/dev/null) != 5.0.3+* ]]; then
  echo "needs version 5.0.3 (Debian 12): apt-get install request-tracker5 rt5-db-sqlite rt5-standalone" >&2
  exit 2
fi

mkdir config
export RT_SITE_CONFIG_DIR=$data/config
cat > config/site.pm <<CONFIG
Set(\$rtname, 'example.com');
Set(\$Organization, 'example.com');
Set(\$Timezone, 'UTC');
Set(\$WebDomain, '127.0.0.1');
Set(\$WebPort, $port);
Set(\$DatabaseType, 'SQLite');
Set(\$DatabaseName, '$data/rt.sqlite');
Set(\$MasonDataDir, '$data/mason');
Set(\$MailCommand, 'testfile');
Set(\$RecordOutgoingEmail, 0);
# A token is hashed on every request.
Set(\$BcryptCost, 4);
Set(\$LogToSyslog, undef);
Set(\$LogToSTDERR, 'error');
Set(%GnuPG, Enable => 0);
Set(%SMIME, Enable => 0);
CONFIG

cat > desk.pl <<'DESK'
my %people = (amara => 'Amara Okafor', jonas => 'Jonas Lindqvist', priya => 'Priya Raman', intake => 'Intake Form');
my @read = qw(SeeQueue ShowTicket SeeCustomField SeeGroup CreateTicket ReplyToTicket ModifyCustomField);
my @work = (@read, qw(ShowTicketComments CommentOnTicket ModifyTicket OwnTicket TakeTicket StealTicket ReassignTicket));
my %rights = (amara => [@work, qw(DeleteTicket AdminUsers)], jonas => \@work, priya => \@work, intake => \@read);
@Users = map +{Name => $_, RealName => $people{$_}, EmailAddress => "$_\@example.com", Privileged => 1}, sort keys %people;
@Queues = map +{Name => $_, Description => "$_ requests"}, qw(Support Billing Facilities);
@ACL = map { my $user = $_; map +{UserId => $user, Right => $_}, @{$rights{$user}} } sort keys %rights;
# One only: several come back in another order on every request, which no copy can match.
@CustomFields = (
  {Name => 'Severity', Type => 'SelectSingle', Queue => 0, Values => [map +{Name => $_}, qw(Low Medium High)]},
);
DESK
rt-setup-database-5 --action init --dba-password '' >/dev/null
rt-setup-database-5 --action insert --dba-password '' --datafile "$data/desk.pl" >/dev/null

# The API cannot make tokens. The well-known password of the administrator is replaced.
PASSWORD=$(new_secret) perl -I /usr/share/request-tracker5/lib - <<'TOKENS'
use RT -init;
for my $name (qw(root amara jonas priya intake)) {
  my $user = RT::User->new(RT->SystemUser);
  $user->Load($name);
  $user->SetPassword($ENV{PASSWORD}) if $name eq 'root';
  my ($id, $message, $token) = RT::AuthToken->new(RT->SystemUser)->Create(Owner => $user->Id, Description => 'desk');
  die $message unless $id;
  open my $file, '>', ($name eq 'root' ? 'admin' : $name) . '-token' or die $!;
  print $file $token;
}
TOKENS

serve /usr/share/request-tracker5/libexec/rt-server --listen "127.0.0.1:$port" --port "$port" --max-workers 1 --max-reqs-per-child 100000
