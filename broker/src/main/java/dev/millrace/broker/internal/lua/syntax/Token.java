package dev.millrace.broker.internal.lua.syntax;

import java.util.HashMap;
import java.util.Map;

/** The kinds of token, each with its spelling in messages. */
enum Token {
  AND("and"),
  BREAK("break"),
  DO("do"),
  ELSE("else"),
  ELSEIF("elseif"),
  END("end"),
  FALSE("false"),
  FOR("for"),
  FUNCTION("function"),
  IF("if"),
  IN("in"),
  LOCAL("local"),
  NIL("nil"),
  NOT("not"),
  OR("or"),
  REPEAT("repeat"),
  RETURN("return"),
  THEN("then"),
  TRUE("true"),
  UNTIL("until"),
  WHILE("while"),
  CONCAT(".."),
  DOTS("..."),
  EQUAL("=="),
  GREATER_OR_EQUAL(">="),
  LESS_OR_EQUAL("<="),
  NOT_EQUAL("~="),
  PLUS("+"),
  MINUS("-"),
  STAR("*"),
  SLASH("/"),
  PERCENT("%"),
  CARET("^"),
  HASH("#"),
  LESS("<"),
  GREATER(">"),
  ASSIGN("="),
  OPEN_PAREN("("),
  CLOSE_PAREN(")"),
  OPEN_BRACE("{"),
  CLOSE_BRACE("}"),
  OPEN_BRACKET("["),
  CLOSE_BRACKET("]"),
  SEMICOLON(";"),
  COLON(":"),
  COMMA(","),
  DOT("."),
  NUMBER("<number>"),
  NAME("<name>"),
  STRING("<string>"),
  UNKNOWN("<unknown>"),
  EOF("<eof>");

  private static final Map<String, Token> BY_SPELLING = index();

  final String spelling;

  Token(String spelling) {
    this.spelling = spelling;
  }

  static Token spelled(String text, Token otherwise) {
    return BY_SPELLING.getOrDefault(text, otherwise);
  }

  boolean endsBlock() {
    return this == ELSE || this == ELSEIF || this == END || this == UNTIL || this == EOF;
  }

  private static Map<String, Token> index() {
    Map<String, Token> tokens = new HashMap<>();
    for (Token token : values()) {
      tokens.put(token.spelling, token);
    }
    return tokens;
  }
}
