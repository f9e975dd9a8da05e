package dev.millrace.broker.internal.acl;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.config.ConfigText;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Accounts;
import dev.millrace.broker.internal.session.Session;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A broker's users. Every change reaches the open sessions at once. Only the engine's holder may
 * call.
 */
public final class Users implements Accounts {
  static final String BAD_NAME = "Usernames can't contain spaces or null characters";

  private static final long UNCOUNTED_BYTES = 32 << 10;

  private final Engine engine;
  private final DenialLog log;
  private Map<String, User> byName = new TreeMap<>();
  private Map<String, User> declared = Map.of();
  private long countedBytes;

  public Users(Engine engine, DenialLog log) {
    this.engine = engine;
    this.log = log;
  }

  /** An empty name is refused too, since an ACL file could not hold it. */
  static boolean isName(String name) {
    return !name.isEmpty() && Selector.isOneWord(name);
  }

  @Override
  public void start() {
    load();
    String password = engine.settings().get(Directives.REQUIREPASS);
    if (!password.isEmpty() && admitsAnyone()) {
      LoggerFactory.getLogger(Users.class)
          .warn("'requirepass' has no effect, because the default user is declared with 'nopass'");
    }
  }

  @Override
  public boolean exists(String name) {
    return byName.containsKey(name);
  }

  @Override
  public boolean admitsAnyone() {
    return defaultUser().isEnabled() && defaultUser().takesAnyPassword();
  }

  @Override
  public void greet(Session session) {
    assign(session, defaultUser());
    session.authenticated(admitsAnyone());
  }

  @Override
  public void signInByCertificate(Session session, String name) {
    User user = byName.get(name);
    signIn(
        session,
        name,
        user != null && user.isEnabled() ? user : null,
        Denial.Reason.TLS_CERT,
        name);
  }

  /** Says whether the call's session is now this user's. If not, it stays as it was. */
  public boolean signIn(Call call, String name, String password) {
    // Hashed first, so that an unknown name is no quicker than a wrong password.
    String hash = User.hash(password);
    User user = byName.get(name);
    boolean accepted = user != null && user.accepts(hash);
    signIn(call.session(), name, accepted ? user : null, Denial.Reason.AUTH, call.text(0));
    return accepted;
  }

  @Override
  public Runnable checkpoint() {
    // A shallow copy is enough, because a change replaces a user and never alters one.
    Map<String, User> kept = new TreeMap<>(byName);
    return () -> replaceAll(kept);
  }

  public DenialLog log() {
    return log;
  }

  /** The users, in the order of their names. */
  public List<User> all() {
    return List.copyOf(byName.values());
  }

  public @Nullable User find(String name) {
    return byName.get(name);
  }

  public User defaultUser() {
    return requireNonNull(byName.get(DEFAULT_USER));
  }

  /** Why this user could not run a command in the session's database, or null if they could. */
  public @Nullable Denial dryRun(User user, Session session, CommandSpec spec, byte[][] args) {
    return new Enforcer(user, log).check(session, spec, args);
  }

  /** Applies all of the rules to a user, who may be new, or throws {@link ErrorReply}. */
  public void change(String name, List<String> rules) {
    User known = byName.get(name);
    User user = changed(name, known, rules);
    long growth = user.heapBytes() - (known == null ? 0 : known.heapBytes());
    // A full broker must still let a password or a right be changed.
    if (growth > 0 && countedBytes + growth > UNCOUNTED_BYTES) {
      engine.memory().requireRoom(growth);
    }
    count(growth);
    byName.put(name, user);
    reviewSessions(name::equals);
  }

  /** A copy of a user, or a new one, with the rules applied. It throws {@link ErrorReply}. */
  User changed(String name, @Nullable User known, List<String> rules) {
    if (!isName(name)) {
      throw new ErrorReply("ERR " + BAD_NAME);
    }
    User user = known == null ? blankUser(name) : new User(known);
    Rules.applyArguments(user, rules);
    return user;
  }

  /** Makes {@code requirepass} the default user's only password. */
  public void applyRequirepass() {
    change(DEFAULT_USER, passwordRules());
  }

  /** Deletes users, ends their connections, and counts them. */
  public int delete(Set<String> names) {
    requireRemovable(names);
    int before = byName.size();
    for (String name : names) {
      User removed = byName.remove(name);
      count(removed == null ? 0 : -removed.heapBytes());
    }
    reviewSessions(names::contains);
    return before - byName.size();
  }

  static void requireRemovable(Set<String> names) {
    if (names.contains(DEFAULT_USER)) {
      throw new ErrorReply("ERR The 'default' user cannot be removed");
    }
  }

  /** Replaces all users by those that the settings name, or throws {@code SettingException}. */
  public void load() {
    Map<String, User> loaded = read();
    loaded.putIfAbsent(DEFAULT_USER, undeclaredDefault());
    declared = loaded;
    replaceAll(loaded);
  }

  /** Only reads the users that the settings name, or throws {@code SettingException}. */
  public Map<String, User> read() {
    return UserReader.read(engine.settings(), this::blankUser);
  }

  /** The users as they were last {@linkplain #load loaded}. */
  Map<String, User> declared() {
    return declared;
  }

  void replaceAll(Map<String, User> users) {
    byName = new TreeMap<>(users);
    recount();
    reviewSessions(name -> true);
  }

  /**
   * Puts the users into a copy of the settings as {@code user} directives, unless a file has them.
   */
  public void declareIn(Settings settings) {
    if (settings.file(Directives.ACLFILE) != null) {
      return;
    }
    // Left undeclared, the default user goes on following requirepass.
    List<String> declarations =
        all().stream()
            .map(User::describe)
            .filter(text -> !text.equals(undeclaredDefault().describe()))
            .toList();
    if (settings.isGiven(Directives.USER)) {
      settings.set(Directives.USER, "");
    }
    for (String text : declarations) {
      settings.set(
          Directives.USER,
          Rules.words(text).stream().map(ConfigText::quote).collect(Collectors.joining(" ")));
    }
  }

  private void recount() {
    count(byName.values().stream().mapToLong(User::heapBytes).sum() - countedBytes);
  }

  /**
   * Counts the users' memory above a small allowance, so that an empty broker reports none in use.
   */
  private void count(long change) {
    long beforeBytes = Math.max(UNCOUNTED_BYTES, countedBytes);
    countedBytes += change;
    engine.memory().countOutsideBytes(Math.max(UNCOUNTED_BYTES, countedBytes) - beforeBytes);
  }

  private void signIn(
      Session session, String name, @Nullable User user, Denial.Reason reason, String object) {
    if (user == null) {
      log.add(
          session, Denial.shorten(name), new Denial(reason, object, 0), Restrictions.Stage.DIRECT);
    } else {
      assign(session, user);
      session.authenticated(true);
      if (!mayGoOnListening(session, user)) {
        session.kill();
      }
    }
  }

  private void assign(Session session, User user) {
    boolean unrestricted = user.selectors().stream().anyMatch(Selector::allowsEverything);
    session.assumeUser(user.name(), unrestricted ? null : new Enforcer(user, log));
  }

  private void reviewSessions(Predicate<String> changed) {
    for (Session session : List.copyOf(engine.sessions().listed())) {
      if (!session.isTrusted() && changed.test(session.userName())) {
        User user = byName.get(session.userName());
        // A deleted user's transaction may still be running, so its session loses all rights at
        // once.
        assign(session, user == null ? blankUser(session.userName()) : user);
        if (user == null || !mayGoOnListening(session, user)) {
          session.kill();
        }
      }
    }
  }

  private boolean mayGoOnListening(Session session, User user) {
    for (Scope scope : Scope.values()) {
      for (byte[] name : session.subscriber().names(scope)) {
        if (user.selectors().stream()
            .noneMatch(selector -> selector.allowsChannel(name, scope == Scope.PATTERN))) {
          return false;
        }
      }
    }
    return !session.is(Session.Mode.MONITOR) || mayMonitor(user);
  }

  private boolean mayMonitor(User user) {
    return engine.commands().all().stream()
        .filter(spec -> spec.has(Flag.MONITORS))
        .anyMatch(
            spec -> user.check(spec, new byte[][] {Bytes.of(spec.name())}, List.of()) == null);
  }

  private User undeclaredDefault() {
    User user = blankUser(DEFAULT_USER);
    List.of("on", "~*", "&*", "+@all").forEach(user::apply);
    passwordRules().forEach(user::apply);
    return user;
  }

  private List<String> passwordRules() {
    return passwordRules(engine.settings().get(Directives.REQUIREPASS));
  }

  static List<String> passwordRules(String password) {
    return password.isEmpty() ? List.of("nopass") : List.of("resetpass", ">" + password);
  }

  User blankUser(String name) {
    return new User(name, this::blankSelector);
  }

  private Selector blankSelector() {
    String channels = engine.settings().get(Directives.ACL_PUBSUB_DEFAULT);
    return new Selector(engine.commands(), channels.equals("allchannels"));
  }
}
