/* Tarjan's algorithm, with its path kept in the nodes, since the input sets the depth. */
#include "base/cycles.h"

#include <stdbool.h>

typedef struct node {
    uint32_t next_edge;     /* plus one; 0 when all were followed */
    uint32_t order, low;    /* from 1; 0 until it is visited */
    uint32_t parent, below; /* on the path; among the nodes that wait for their cycle */
    bool is_waiting;
} node;

typedef struct search {
    const sm_edge *edges;
    uint32_t *edge_after;
    node *nodes;
    uint32_t *cycle;
    uint32_t visited, last_waiting;
} search;

static uint32_t enter(search *s, uint32_t at, uint32_t parent)
{
    s->visited++;
    s->nodes[at] = (node){s->nodes[at].next_edge, s->visited, s->visited, parent, s->last_waiting, true};
    s->last_waiting = at;
    return at;
}

static void close_cycle(search *s, uint32_t head)
{
    while (s->nodes[head].is_waiting) {
        node *member = &s->nodes[s->last_waiting];
        member->is_waiting = false;
        s->cycle[s->last_waiting] = head;
        s->last_waiting = member->below;
    }
}

static void visit(search *s, uint32_t start)
{
    for (uint32_t at = enter(s, start, UINT32_MAX); at != UINT32_MAX;) {
        node *n = &s->nodes[at];
        if (!n->next_edge) {
            if (n->low == n->order)
                close_cycle(s, at);
            else if (n->low < s->nodes[n->parent].low)
                s->nodes[n->parent].low = n->low;
            at = n->parent;
            continue;
        }
        uint32_t callee = s->edges[n->next_edge - 1].callee;
        n->next_edge = s->edge_after[n->next_edge - 1];
        if (!s->nodes[callee].order)
            at = enter(s, callee, at);
        else if (s->nodes[callee].is_waiting && s->nodes[callee].order < n->low)
            n->low = s->nodes[callee].order;
    }
}

sm_status sm_cycles_find(const sm_edge *edges, uint32_t edge_count, uint32_t node_count, uint32_t *cycle)
{
    search s = {edges, SM_NEW_ARRAY(uint32_t, edge_count), SM_NEW_ARRAY(node, node_count), .visited = 0};
    s.cycle = cycle;
    bool has_room = s.edge_after && s.nodes;
    for (uint32_t i = 0; has_room && i < edge_count; i++) {
        s.edge_after[i] = s.nodes[edges[i].caller].next_edge;
        s.nodes[edges[i].caller].next_edge = i + 1;
    }
    for (uint32_t at = 0; has_room && at < node_count; at++) {
        if (!s.nodes[at].order)
            visit(&s, at);
    }
    free(s.edge_after);
    free(s.nodes);
    return has_room ? SM_OK : SM_ERR_MEMORY;
}
