/* record.c: records and lists of them. */
#include "daemon/base/record.h"

#include "daemon/base/memory.h"

struct record *record_new(enum record_type type, const struct span *text, size_t count)
{
    size_t cost = sizeof(struct record);
    for (size_t i = 0; i < count; i++)
        cost += text[i].data ? text[i].len + 1 : 0;

    struct record *record = memory_require(malloc(cost));
    *record = (struct record){.type = type, .cost = cost};
    char *next = record->bytes;
    for (size_t i = 0; i < count; i++) {
        if (!text[i].data)
            continue;
        memcpy(next, text[i].data, text[i].len);
        next[text[i].len] = '\0';
        record->text[i] = (struct span){next, text[i].len};
        next += text[i].len + 1;
    }
    return record;
}

void record_adopt_payload(struct record *record, struct span payload, struct buf *home)
{
    home->data[payload.data + payload.len - home->data] = '\0';
    record->text[TEXT_PAYLOAD] = payload;
    record->adopted = home->data;
    record->cost += home->len;
    *home = (struct buf){0};
}

void record_free(struct record *record)
{
    if (!record)
        return;
    json_decref(record->message);
    free(record->adopted);
    free(record);
}

void record_list_push(struct record_list *list, struct record *record)
{
    record->next = NULL;
    record_list_take(list, &(struct record_list){record, record});
}

struct record *record_list_pop(struct record_list *list)
{
    struct record *record = list->head;
    if (record)
        list->head = record->next;
    if (!list->head)
        list->tail = NULL;
    return record;
}

void record_list_take(struct record_list *list, struct record_list *from)
{
    if (!from->head)
        return;
    if (list->tail)
        list->tail->next = from->head;
    else
        list->head = from->head;
    list->tail = from->tail;
    *from = (struct record_list){0};
}
