# Holds each #include to the arrows of architecture.md. A folder may include itself, common,
# the public headers, and what stands beside it here. Files of other folders are not judged.
BEGIN {
    may["common"] = ""
    may["daemon/base"] = ""
    may["daemon/store"] = "daemon/base"
    may["daemon/ingest"] = may["daemon/derive"] = may["daemon/query"] = "daemon/store daemon/base"
    may["daemon/producers"] = "daemon/derive daemon/base"
    may["client/lib"] = may["client/native"] = may["client/link"] = ""
    may["client/cc"] = "client/native client/lib"
    may["client/import"] = "client/link client/native"
    may["client/export"] = "client/link client/native client/otlp"
    may["client/answer"] = may["client/otlp"] = may["client/term"] = "client/link"
    may["client/forward"] = "client/link client/otlp"
    may["client/web"] = "client/answer client/link"
}

function folder(path, parts) {
    return split(path, parts, "/") > 2 && parts[1] != "common" ? parts[1] "/" parts[2] : parts[1]
}

/^#include "[a-z]+\// {
    split($0, quoted, "\"")
    from = folder(FILENAME)
    to = folder(quoted[2])
    if (from in may ? !index(" " from " common " may[from] " ", " " to " ") \
                    : from ~ /^daemon/ && to ~ /^client/ || from ~ /^client/ && to ~ /^daemon/) {
        printf "%s:%d: %s may not include %s\n", FILENAME, FNR, from, to
        failed = 1
    }
}

END {
    exit failed
}
