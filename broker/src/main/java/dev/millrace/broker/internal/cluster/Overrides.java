package dev.millrace.broker.internal.cluster;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The users and settings that commands have changed in a cluster. Each takes the place of what a
 * node's files and flags say of it. Strings hold one byte in each char. This is stored as JSON in
 * the catalog, so the names must not change.
 *
 * @param version grows with each change
 * @param users the rules of each user, with hashes for passwords, or {@link #DELETED}
 * @param settings the text of each setting, by its present name
 */
public record Overrides(long version, Map<String, String> users, Map<String, String> settings) {
  public static final Overrides NONE = new Overrides(0, Map.of(), Map.of());

  /** In place of a user's rules, this keeps a node's files from bringing the user back. */
  public static final String DELETED = "";

  /** Lets {@code change} edit a copy of the users. The version stays if it changes nothing. */
  public Overrides changeUsers(Consumer<Map<String, String>> change) {
    Map<String, String> changed = edited(users, change);
    return changed.equals(users) ? this : new Overrides(version + 1, changed, settings);
  }

  /** As {@link #changeUsers}, for the settings. */
  public Overrides changeSettings(Consumer<Map<String, String>> change) {
    Map<String, String> changed = edited(settings, change);
    return changed.equals(settings) ? this : new Overrides(version + 1, users, changed);
  }

  private static Map<String, String> edited(
      Map<String, String> original, Consumer<Map<String, String>> change) {
    Map<String, String> copy = new LinkedHashMap<>(original);
    change.accept(copy);
    return Collections.unmodifiableMap(copy);
  }
}
