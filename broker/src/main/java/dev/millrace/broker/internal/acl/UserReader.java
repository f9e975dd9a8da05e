package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.config.ConfigText;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Gathers the users of an ACL file or of {@code user} directives. */
final class UserReader {
  private static final int MAX_PROBLEMS = 10;

  private final Function<String, User> blankUser;
  private final Map<String, User> users = new TreeMap<>();
  private final List<String> problems = new ArrayList<>();

  private UserReader(Function<String, User> blankUser) {
    this.blankUser = blankUser;
  }

  /** Throws {@link SettingException}, naming the bad lines. */
  static Map<String, User> read(Settings settings, Function<String, User> blankUser) {
    UserReader reader = new UserReader(blankUser);
    Path file = settings.file(Directives.ACLFILE);
    List<String> directives = settings.get(Directives.USER);
    if (file == null) {
      directives.forEach(reader::readDirective);
    } else if (directives.isEmpty()) {
      reader.readFile(file);
    } else {
      throw new SettingException("Users come from either 'aclfile' or 'user' directives, not both");
    }
    if (!reader.problems.isEmpty()) {
      throw new SettingException(
          reader.problems.stream().limit(MAX_PROBLEMS).collect(Collectors.joining(" ")));
    }
    return reader.users;
  }

  private void readDirective(String text) {
    List<String> words = ConfigText.words(text);
    if (words == null || words.isEmpty()) {
      problems.add("A user declaration has unbalanced quotes or no name.");
    } else {
      add("The declaration of user '" + Rules.words(words.get(0) + " -").get(0) + "'", words);
    }
  }

  private void readFile(Path file) {
    List<String> lines;
    try {
      lines = ConfigText.lines(file);
    } catch (IOException e) {
      throw new SettingException(
          "Error loading ACLs, opening file '" + file + "': " + ConfigText.cause(e));
    }
    for (int index = 0; index < lines.size(); index++) {
      List<String> words = Rules.words(lines.get(index));
      String place = file + ":" + (index + 1);
      if (words.size() > 1 && words.get(0).equalsIgnoreCase("user")) {
        add(place, words.subList(1, words.size()));
      } else if (!words.isEmpty() && !words.get(0).startsWith("#")) {
        problems.add(place + " should start with user keyword followed by the username.");
      }
    }
  }

  private void add(String place, List<String> words) {
    String name = words.get(0);
    try {
      RuleException.require(Users.isName(name), Users.BAD_NAME);
      User user = blankUser.apply(name);
      RuleException.require(
          users.putIfAbsent(name, user) == null, "Duplicate user '" + name + "' found");
      Rules.applyLine(user, words.subList(1, words.size()));
    } catch (RuleException e) {
      problems.add(place + ": " + e.getMessage() + ".");
    }
  }
}
