package io.trino.plugin.icebergmv.sandbox;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Locale.ENGLISH;
import static java.util.regex.Pattern.DOTALL;
import static java.util.regex.Pattern.MULTILINE;

/**
 * A Markdown page. Its {@code sql} blocks are examples, and an {@code output} block shows what the statement before it prints.
 */
record ManualPage(Path file, String text)
{
    private static final Pattern BLOCK = Pattern.compile("^ *```(\\w*)\n(.*?)^ *```", DOTALL | MULTILINE);
    private static final Pattern HEADING = Pattern.compile("^#+ (.*)$", MULTILINE);
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:)([^)]+)\\)");

    static ManualPage read(Path file)
            throws IOException
    {
        return new ManualPage(file, Files.readString(file));
    }

    List<Example> examples()
    {
        StatementBuffer buffer = new StatementBuffer();
        List<Example> examples = new ArrayList<>();
        String previousLanguage = "";
        for (MatchResult block : BLOCK.matcher(text).results().toList()) {
            String language = block.group(1);
            if (language.equals("sql")) {
                buffer.add(block.group(2)).forEach(statement -> examples.add(new Example(statement, Optional.empty())));
                checkArgument(buffer.isEmpty(), "%s: a statement does not end in:\n%s", file, block.group(2));
            }
            else if (language.equals("output")) {
                checkArgument(previousLanguage.equals("sql"), "%s: no SQL comes before this output:\n%s", file, block.group(2));
                String statement = examples.removeLast().statement();
                examples.add(new Example(statement, Optional.of(new ShownOutput(block.group(2)))));
            }
            previousLanguage = language;
        }
        return examples;
    }

    List<String> localLinks()
    {
        return LOCAL_LINK.matcher(prose()).results().map(link -> link.group(1)).toList();
    }

    /**
     * The anchors that GitHub gives the headings.
     */
    Set<String> anchors()
    {
        Multiset<String> seen = HashMultiset.create();
        Set<String> anchors = new HashSet<>();
        for (MatchResult heading : HEADING.matcher(prose()).results().toList()) {
            String anchor = heading.group(1).toLowerCase(ENGLISH).replaceAll("[^\\w -]", "").replace(' ', '-');
            int earlier = seen.add(anchor, 1);
            anchors.add(earlier == 0 ? anchor : anchor + "-" + earlier);
        }
        return anchors;
    }

    private String prose()
    {
        return BLOCK.matcher(text).replaceAll("");
    }

    record Example(String statement, Optional<ShownOutput> output) {}
}
