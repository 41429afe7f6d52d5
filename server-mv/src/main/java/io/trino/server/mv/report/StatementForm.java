package io.trino.server.mv.report;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.Locale.ENGLISH;

/**
 * Tells which statements differ only in their literals, comments, spacing and letter case.
 */
final class StatementForm
{
    private static final Pattern TOKEN = Pattern.compile(
            "(?<comment>--[^\\r\\n]*+|/\\*.*?\\*/)|(?<literal>'[^']*+'|\\d[\\w.]*+|\\?)|\"[^\"]*+\"|\\w++|\\S",
            Pattern.DOTALL | Pattern.UNICODE_CHARACTER_CLASS);

    private StatementForm() {}

    /**
     * A digest, from which no literal can be had.
     *
     * @param context what the statement's names resolve against
     */
    static String of(String context, String sql)
    {
        Hasher hasher = Hashing.murmur3_128().newHasher().putUnencodedChars(context);
        boolean afterLiteral = false;
        for (Matcher token = TOKEN.matcher(sql); token.find(); ) {
            boolean isLiteral = token.start("literal") >= 0;
            // A list of literals has one form, however long it is
            if (token.start("comment") >= 0 || (afterLiteral && (isLiteral || token.group().equals(",")))) {
                continue;
            }
            hasher.putUnencodedChars(isLiteral ? "?" : token.group().replace("\"", "").toLowerCase(ENGLISH)).putChar(' ');
            afterLiteral = isLiteral;
        }
        return hasher.hash().toString();
    }
}
