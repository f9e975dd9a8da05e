package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.STALE;

import dev.millrace.broker.internal.acl.Denial;
import dev.millrace.broker.internal.acl.DenialLog;
import dev.millrace.broker.internal.acl.Selector;
import dev.millrace.broker.internal.acl.SharedUsers;
import dev.millrace.broker.internal.acl.User;
import dev.millrace.broker.internal.acl.Users;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.SharedConfig;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Secrets;
import dev.millrace.broker.internal.config.ConfigText;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/** {@code ACL}. */
final class AclCommands {
  private static final int DEFAULT_LOG_ENTRIES = 10;
  private static final int DEFAULT_PASSWORD_BITS = 256;
  private static final int MAX_PASSWORD_BITS = 4096;

  private final Users users;
  private final SharedUsers sharedUsers;
  private final SharedConfig cluster;
  private final CommandTable table;

  private AclCommands(Engine engine, Users users, SharedUsers sharedUsers) {
    this.users = users;
    this.sharedUsers = sharedUsers;
    cluster = engine.sharedConfig();
    table = engine.commands();
  }

  static void install(Engine engine, Users users, SharedUsers sharedUsers) {
    AclCommands commands = new AclCommands(engine, users, sharedUsers);
    Declaration acl =
        engine
            .commands()
            .family(Group.SERVER)
            .container("ACL")
            .summary("Manages users and what they may do.");
    List.of(
            acl.subcommand("SETUSER", -3, commands::setUser)
                .syntax("username [rule...]")
                .summary("Creates or changes a user, by all of the rules or none.")
                .secrets(Secrets.from(2)),
            acl.subcommand("GETUSER", 3, commands::getUser)
                .syntax("username")
                .summary("Describes a user.")
                .secrets(Secrets.from(2)),
            acl.subcommand("DELUSER", -3, commands::deleteUsers)
                .syntax("username...")
                .summary("Deletes users and ends their connections.")
                .secrets(Secrets.from(2)),
            acl.subcommand(
                    "USERS",
                    2,
                    call -> writeAll(call.reply(), users.all().stream().map(User::name).toList()))
                .summary("Names the users."),
            acl.subcommand("LIST", 2, call -> writeAll(call.reply(), commands.lines()))
                .summary("Gives the users as lines of an ACL file."),
            acl.subcommand("DRYRUN", -4, commands::dryRun)
                .syntax("username command [arg...]")
                .summary("Says whether a user may run a command.")
                .secrets(Secrets.from(2)),
            acl.subcommand("LOG", -2, commands::log)
                .syntax("[count:int|RESET]")
                .summary("Lists the latest refusals, or forgets them."),
            acl.subcommand("LOAD", 2, commands::load)
                .summary("Replaces all users by those of the ACL file."),
            acl.subcommand("SAVE", 2, commands::save).summary("Writes all users to the ACL file."))
        .forEach(declaration -> declaration.flags(AdminCommands.OPERATOR));
    List.of(
            acl.subcommand("WHOAMI", 2, call -> call.reply().bulk(call.session().userName()))
                .summary("Names this connection's user."),
            acl.subcommand("CAT", -2, commands::categories)
                .syntax("[category]")
                .summary("Names the categories, or the commands in one."),
            acl.subcommand("GENPASS", -2, AclCommands::generatePassword)
                .syntax("[bits:int]")
                .summary("Makes up a strong password."))
        .forEach(declaration -> declaration.flags(NOSCRIPT, LOADING, STALE));
  }

  private void setUser(Call call) {
    String name = call.text(2);
    List<String> rules = texts(call, 3);
    if (cluster.isShared()) {
      cluster.change(call, before -> sharedUsers.change(before, name, rules), ReplySink::ok);
    } else {
      users.change(name, rules);
      call.reply().ok();
    }
  }

  private void deleteUsers(Call call) {
    Set<String> names = new HashSet<>(texts(call, 2));
    if (!cluster.isShared()) {
      call.reply().integer(users.delete(names));
      return;
    }
    AtomicLong existed = new AtomicLong();
    cluster.change(
        call,
        before -> {
          existed.set(names.stream().filter(name -> sharedUsers.exists(before, name)).count());
          return sharedUsers.delete(before, names);
        },
        reply -> reply.integer(existed.get()));
  }

  private void getUser(Call call) {
    ReplySink reply = call.reply();
    User user = users.find(call.text(2));
    if (user == null) {
      reply.nullBulk();
      return;
    }
    reply.map(6);
    reply.bulk("flags");
    reply.set(user.flags().size());
    user.flags().forEach(reply::bulk);
    reply.bulk("passwords");
    writeAll(reply, user.passwordHashes());
    List<Selector> selectors = user.selectors();
    writeFields(reply, selectors.get(0));
    reply.bulk("selectors");
    reply.array(selectors.size() - 1);
    for (Selector selector : selectors.subList(1, selectors.size())) {
      reply.map(3);
      writeFields(reply, selector);
    }
  }

  private void dryRun(Call call) {
    User user = users.find(call.text(2));
    if (user == null) {
      throw new ErrorReply("ERR User '" + Bytes.excerpt(call.arg(2)) + "' not found");
    }
    byte[][] args = Arrays.copyOfRange(call.args(), 3, call.count());
    CommandSpec spec = table.resolveDeclared(args);
    if (spec == null) {
      throw new ErrorReply("ERR Command '" + Bytes.excerpt(args[0]) + "' not found");
    }
    if (!spec.accepts(args.length)) {
      throw ErrorReply.wrongArity(spec.name());
    }
    Denial denial = users.dryRun(user, call.session(), spec, args);
    if (denial == null) {
      call.reply().ok();
    } else {
      call.reply().bulk(denial.explain(user.name()));
    }
  }

  private void log(Call call) {
    ReplySink reply = call.reply();
    boolean hasOption = hasOption(call);
    if (hasOption && call.is(2, "RESET")) {
      users.log().clear();
      reply.ok();
      return;
    }
    List<DenialLog.Entry> entries =
        users.log().latest(hasOption ? Math.max(0, call.longArg(2)) : DEFAULT_LOG_ENTRIES);
    reply.array(entries.size());
    for (DenialLog.Entry entry : entries) {
      reply.map(10);
      Names.writeField(reply, "count", entry.count());
      Names.writeField(reply, "reason", entry.event().reason().label());
      Names.writeField(reply, "context", entry.event().context());
      Names.writeField(reply, "object", entry.event().object());
      Names.writeField(reply, "username", entry.event().user());
      reply.bulk("age-seconds");
      reply.doubleValue((call.nowMillis() - entry.updatedMillis()) / 1000.0);
      Names.writeField(reply, "client-info", entry.client());
      Names.writeField(reply, "entry-id", entry.id());
      Names.writeField(reply, "timestamp-created", entry.createdMillis());
      Names.writeField(reply, "timestamp-last-updated", entry.updatedMillis());
    }
  }

  private void load(Call call) {
    aclFile(call);
    try {
      if (cluster.isShared()) {
        Map<String, User> loaded = users.read();
        cluster.change(call, before -> sharedUsers.replace(before, loaded), ReplySink::ok);
        return;
      }
      users.load();
    } catch (SettingException e) {
      throw new ErrorReply(
          "ERR "
              + e.getMessage()
              + " WARNING: ACL errors detected, no change to the previously active ACL rules was"
              + " performed");
    }
    call.reply().ok();
  }

  private void save(Call call) {
    Path file = aclFile(call);
    AdminCommands.requireWritableFile(call, file, "Saving the ACL file");
    try {
      ConfigText.replace(file, lines());
    } catch (IOException e) {
      throw new ErrorReply(
          "ERR There was an error trying to save the ACLs: " + ConfigText.cause(e));
    }
    call.reply().ok();
  }

  private List<String> lines() {
    return users.all().stream().map(user -> "user " + user.describe()).toList();
  }

  private static Path aclFile(Call call) {
    Path file = call.settings().file(Directives.ACLFILE);
    if (file == null) {
      throw new ErrorReply(
          "ERR This Redis instance is not configured to use an ACL file. You may want to specify"
              + " users via the ACL SETUSER command and then issue a CONFIG REWRITE (assuming you"
              + " have a Redis configuration file set) in order to store users in the Redis"
              + " configuration.");
    }
    return file;
  }

  private void categories(Call call) {
    if (!hasOption(call)) {
      writeAll(call.reply(), Arrays.stream(Category.values()).map(Names::of).toList());
      return;
    }
    Category category = Category.named(call.text(2));
    if (category == null) {
      throw new ErrorReply("ERR Unknown category '" + Bytes.excerpt(call.arg(2)) + "'");
    }
    writeAll(
        call.reply(),
        table.all().stream()
            .filter(spec -> spec.categories().contains(category))
            .map(CommandSpec::name)
            .toList());
  }

  private static void generatePassword(Call call) {
    long bits = hasOption(call) ? call.longArg(2) : DEFAULT_PASSWORD_BITS;
    if (bits <= 0 || bits > MAX_PASSWORD_BITS) {
      throw new ErrorReply(
          "ERR ACL GENPASS argument must be the number of bits for the output password, a positive"
              + " number up to "
              + MAX_PASSWORD_BITS);
    }
    int digits = (int) (bits + 3) / 4;
    byte[] random = new byte[(digits + 1) / 2];
    // The engine's generator is predictable and may be seeded, so it must not make passwords.
    new SecureRandom().nextBytes(random);
    call.reply().bulk(HexFormat.of().formatHex(random).substring(0, digits));
  }

  /** For a subcommand that takes one argument at most. */
  private static boolean hasOption(Call call) {
    if (call.count() > 3) {
      throw Names.unknownSubcommand(call);
    }
    return call.count() == 3;
  }

  private static List<String> texts(Call call, int from) {
    return call.argsFrom(from).stream().map(Bytes::text).toList();
  }

  private static void writeFields(ReplySink reply, Selector selector) {
    Names.writeField(reply, "commands", String.join(" ", selector.commandRules()));
    Names.writeField(reply, "keys", String.join(" ", selector.keyRules()));
    Names.writeField(reply, "channels", String.join(" ", selector.channelRules()));
  }

  private static void writeAll(ReplySink reply, List<String> texts) {
    reply.array(texts.size());
    texts.forEach(reply::bulk);
  }
}
