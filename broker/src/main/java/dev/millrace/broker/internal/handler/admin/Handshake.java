package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.acl.Users;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.config.Version;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.session.Accounts;
import dev.millrace.broker.internal.session.Session;

/** {@code HELLO}, {@code AUTH} and {@code RESET}: who a client is, and what it speaks. */
final class Handshake {
  private Handshake() {}

  static void hello(Call call, Users users) {
    boolean resp3 = call.count() > 1 ? asksForResp3(call) : call.reply().isResp3();
    String user = null;
    String password = "";
    String name = null;
    int position = 2;
    while (position < call.count()) {
      if (call.is(position, "AUTH", 2)) {
        user = call.text(position + 1);
        password = call.text(position + 2);
        position += 3;
      } else if (call.is(position, "SETNAME", 1)) {
        name = Names.label(call.arg(position + 1), "Client names");
        position += 2;
      } else {
        throw new ErrorReply(
            "ERR Syntax error in HELLO option '" + Bytes.excerpt(call.arg(position)) + "'");
      }
    }
    Session session = call.session();
    if (user != null) {
      authenticate(call, users, user, password);
    }
    if (!session.isAuthenticated()) {
      throw new ErrorReply(
          "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO"
              + " <proto> AUTH <user> <pass> option can be used to authenticate the client and"
              + " select the RESP protocol version at the same time");
    }
    if (name != null) {
      session.labels().name = name;
    }
    session.client().useResp3(resp3);
    greet(call);
  }

  static void auth(Call call, Users users) {
    if (call.count() > 3) {
      throw ErrorReply.syntax();
    }
    if (call.count() == 2 && users.defaultUser().takesAnyPassword()) {
      throw new ErrorReply(
          "ERR AUTH <password> called without any password configured for the default user. Are"
              + " you sure your configuration is correct?");
    }
    String user = call.count() == 3 ? call.text(1) : Accounts.DEFAULT_USER;
    authenticate(call, users, user, call.text(call.count() - 1));
    call.reply().ok();
  }

  static void reset(Call call, Users users) {
    Session session = call.session();
    session.reset();
    session.sendReplies(true);
    session.client().useResp3(false);
    session.labels().name = "";
    if (!session.isTrusted()) {
      users.greet(session);
    }
    call.reply().simple("RESET");
  }

  private static boolean asksForResp3(Call call) {
    long version =
        Longs.parse(call.arg(1), "ERR Protocol version is not an integer or out of range");
    if (version != 2 && version != 3) {
      throw new ErrorReply("NOPROTO unsupported protocol version");
    }
    return version == 3;
  }

  private static void authenticate(Call call, Users users, String user, String password) {
    if (!users.signIn(call, user, password)) {
      throw new ErrorReply("WRONGPASS invalid username-password pair or user is disabled.");
    }
  }

  private static void greet(Call call) {
    ReplySink reply = call.reply();
    Session session = call.session();
    reply.map(7);
    Names.writeField(reply, "server", "redis");
    Names.writeField(reply, "version", Version.REDIS);
    Names.writeField(reply, "proto", reply.isResp3() ? 3 : 2);
    Names.writeField(reply, "id", session.id());
    Names.writeField(reply, "mode", Names.mode(call.isCluster()));
    Names.writeField(reply, "role", call.status().isReadOnlyReplica() ? "replica" : "master");
    reply.bulk("modules");
    reply.array(0);
  }
}
