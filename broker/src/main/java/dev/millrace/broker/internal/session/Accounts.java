package dev.millrace.broker.internal.session;

/**
 * What connections need to know of the users, whose rules are kept elsewhere. Only the engine's
 * holder may call.
 */
public interface Accounts {
  String DEFAULT_USER = "default";

  /** Reads the users that the settings name, before the engine starts. */
  void start();

  boolean exists(String name);

  /** Whether the default user is on and takes any password. */
  boolean admitsAnyone();

  /** Makes a session the default user's, authenticated only if that {@link #admitsAnyone}. */
  void greet(Session session);

  /** Authenticates a session as the user that its verified certificate names, if that is on. */
  void signInByCertificate(Session session, String name);

  /** Returns an action that makes the users again what they are now. */
  Runnable checkpoint();
}
